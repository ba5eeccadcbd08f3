"""Scoring and leak keys for the comment benchmarks, in the forms that CCGRA used. METEOR needs Java."""

import json
import re
import shutil
from pathlib import Path

BENCHMARKS = ("comments-ccgra", "comments-2023")

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|0[xX][0-9a-fA-F]+|\d[\d_]*(?:\.\d+)?(?:[eE]-?\d+)?|[A-Za-z_$][\w$]*"
    r"|>>=|<<=|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|<<|\S",
    re.S,
)


def benchmark_rows(data: Path, name: str) -> list[dict[str, str]]:
    return [json.loads(line) for line in (data / "test" / f"{name}.jsonl").read_text().splitlines()]


def paper_code(source: str) -> str:
    """Source in CCGRA's form: literals masked, camel case split, lower case."""

    def form(token: str) -> str:
        if token[0] in "\"'":
            return "STR_"
        if token[0].isdigit():
            return "NUM_"
        if token in ("true", "false"):
            return "BOOL_"
        return re.sub(r"([a-z\d])([A-Z])", r"\1 \2", token).lower()

    return " ".join(form(token) for token in _TOKEN.findall(source) if not token.startswith(("//", "/*")))


def code_key(code_in_paper_form: str) -> str:
    return re.sub(r"\s", "", code_in_paper_form)


def comment_key(comment_in_paper_form: str) -> str:
    return re.sub(r"[^a-z0-9]", "", comment_in_paper_form)


class Scorer:
    def __init__(self, data: Path) -> None:
        self._lemmas: dict[str, str] = json.loads((data / "lemmas.json").read_text())

    def paper_comment(self, text: str) -> str:
        """A sentence in CCGRA's form: tokenised, lemmatised, lower case, ending in ' .'."""
        words = [self._lemmas.get(w, w.lower()) for w in re.findall(r"'s\b|\w+(?:[-/.]\w+)*|[^\w\s`]", text)]
        while words and words[-1] in ".!:;,":
            words.pop()
        return " ".join([*words, "."])

    def score(self, predictions: list[str], references: list[str], meteor: bool = True) -> dict[str, float]:
        """Score plain sentences against references that are already in the paper's form."""
        from pycocoevalcap.bleu.bleu import Bleu
        from pycocoevalcap.meteor.meteor import Meteor
        from pycocoevalcap.rouge.rouge import Rouge

        if len(predictions) != len(references):
            raise ValueError(f"{len(predictions)} predictions for {len(references)} references")
        truth = {i: [r] for i, r in enumerate(references)}
        guess = {i: [self.paper_comment(p)] for i, p in enumerate(predictions)}
        bleu = Bleu(4).compute_score(truth, guess, verbose=0)[0]
        result = {"bleu3": bleu[2], "bleu4": bleu[3], "rouge_l": Rouge().compute_score(truth, guess)[0]}
        if meteor and shutil.which("java"):
            result["meteor"] = Meteor().compute_score(truth, guess)[0]
        return {name: round(100 * float(value), 2) for name, value in result.items()}
