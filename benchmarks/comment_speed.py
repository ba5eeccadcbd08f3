"""`solkin.describe` beside CodeT5-base's architecture at beam 10 in PyTorch, on the processors that this is given.

    python -m benchmarks.comment_speed DATA_FOLDER WORK_FOLDER

solkin runs in a new process, and its time includes loading its model and the index. The baseline has random weights,
so it reads the paper's prompt and is made to write as many tokens as an average reference has, both counted with
RoBERTa's tokenizer, which is of the same kind as CodeT5's. Its loading and retrieval are not counted.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.comment_score import benchmark_rows
from benchmarks.comments import prepared_index
from solkin.parallel import processors

FUNCTIONS, BASELINE_FUNCTIONS, BASELINE_BATCH = 1_000, 24, 8

DESCRIBE = """
import json, re, sys, time
sources = json.load(sys.stdin)
start = time.perf_counter()
import solkin
solkin.describe(sources, sys.argv[1] or None)
seconds = time.perf_counter() - start
print(len(sources) / seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024)
"""


def baseline_rate(rows: list[dict[str, str]]) -> float:
    import torch
    from transformers import AutoTokenizer, T5Config, T5ForConditionalGeneration

    torch.set_num_threads(processors())
    config = T5Config(vocab_size=32_100, d_model=768, d_ff=3_072, num_layers=12, num_heads=12, decoder_start_token_id=0)
    model = T5ForConditionalGeneration(config).eval()
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    prompts = [f"summarize Solidity : {row['reference']} </s> {row['code']}" for row in rows]
    lengths = sorted(map(len, tokenizer(prompts, truncation=True, max_length=256).input_ids))
    written = round(sum(map(len, tokenizer([row["reference"] for row in rows]).input_ids)) / len(rows))
    step = len(lengths) // BASELINE_FUNCTIONS
    spread = lengths[step // 2 :: step][:BASELINE_FUNCTIONS]
    start = time.perf_counter()
    for first in range(0, len(spread), BASELINE_BATCH):
        batch = spread[first : first + BASELINE_BATCH]
        width = sum(batch) // len(batch)
        with torch.inference_mode():
            ids = torch.randint(3, config.vocab_size, (len(batch), width))
            model.generate(ids, num_beams=10, min_new_tokens=written, max_new_tokens=written)
    return len(spread) / (time.perf_counter() - start)


def main(data: Path, work: Path) -> None:
    index = prepared_index(data, work)
    rows = benchmark_rows(data, "comments-ccgra")[:FUNCTIONS]
    baseline = baseline_rate(rows)
    print(f"CodeT5-base's architecture, {processors()} processors: {baseline:.2f} a second", flush=True)
    for name, folder in (("without an index", ""), ("with the index", str(index))):
        sources = json.dumps([row["source"] for row in rows])
        run = subprocess.run(
            [sys.executable, "-c", DESCRIBE, folder], input=sources, text=True, stdout=subprocess.PIPE, check=True
        )
        rate, megabytes = map(float, run.stdout.split())
        print(
            f"solkin.describe {name}: {rate:.1f} a second, {rate / baseline:.0f} times, {megabytes:.0f} MB", flush=True
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
