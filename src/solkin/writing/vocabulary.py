"""The words that a sentence may use without the code having them, and those that the code implies."""

import re
from collections.abc import Iterable, Sequence

from solkin.solidity.tokens import NAME_START
from solkin.writing.comments import split_name, stem, stems
from solkin.writing.expressions import CALLER


def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in split_name(text))


FUNCTION_WORDS = _stems(
    """a an the this that these those it its s their them they his her he you your we our of for to from in into on at
    by with as and or is are be been being was were has have had does do will would should can may if when whether
    which who whom whose what where how much many there about so then per via using based"""
)

# They say nothing that could be false.
NEUTRAL = FUNCTION_WORDS | _stems(
    """function method contract modifier helper getter utility used use allow let given specified specific certain
    particular provided passed desired requested corresponding associated related current currently new return get
    query view retrieve fetch read show obtain give provide check determine indicate tell value information info details
    data status state result variable parameter call called callable make perform execute handle want wish operation
    true false otherwise one another any other than"""
)

# Each word on the left is grounded by any word on its line.
_IMPLIED = """
set update change modify configure adjust edit assign define specify replace setter store save < init initialize
initialize initializer initialise init initial setup construct create deploy < constructor
create < add make new mint open register
add append insert register include < push
increase increment < add
decrease reduce decrement subtract < sub
remove delete revoke clear < unregister
remove exclude <
calculate compute computation calculation < calc multiply divide estimate
multiply multiplication product < mul
divide division quotient < div
convert conversion < to as
transfer send sent move < withdraw pay payout claim distribute sweep rescue airdrop
withdraw withdrawal withdrawn recover rescue retrieve < sweep drain
receive accept < fallback payable
claim collect harvest <
buy purchase bought buyer <
sell sale sold seller <
swap exchange trade <
stake deposit <
burn destroy burnt <
mint create issue <
approve approval allowance allowed < permit
spend spent < spender allowance approve
pause stop halt paused <
unpause resume <
enable disable toggle turn off < flag flip
enable activate <
disable deactivate <
start begin <
end finish finalize <
verify validate valid <
ether eth native < wei
fund < ether token
token < nft
nft < erc721
ownership owner own <
caller sender < msg
recipient receiver destination receive < to beneficiary dst
sender source < from src
admin administrator <
governance governor gov <
id ids identifier <
user account < addr wallet who holder usr caller beneficiary recipient member
address < addr account user wallet
amount number < uint256 uint amt num count balance total supply value
held hold < balance
pay paid <
index position idx <
maximum max limit <
minimum min <
total sum <
length count size < len num
quantity < qty amount
list array <
multiple batch several each every < all
time timestamp date < deadline
duration period <
percent percentage pct <
uri url <
signature sig signed <
hash digest <
message msg <
transaction tx <
configuration config settings <
parameters params <
implementation impl <
developer dev <
previous old prev <
whitelist allowlist <
blacklist blocklist <
balance < bal
boolean bool flag <
fee tax <
integer uint int unsigned < uint256
success successful successfully succeed < true
emit emitted fire fired log trigger triggered < event
thrown throw revert raised error <
not non no cannot invalid < un insufficient unauthorized
zero null 0 <
"""


def _implications() -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for line in _IMPLIED.strip().splitlines():
        for word in _stems(line.partition("<")[0]):
            table[word] = table.get(word, frozenset()) | _stems(line)
    return table


GROUNDS = _implications()

SETTING = _stems("set update change modify")
CHECKING = _stems("throw revert require ensure fail only must")
COINS = _stems(
    """eth avax bnb btc busd dai ftm matic usd usdc usdt wbtc weth sushi cake crv cvx comp snx uni joe boo uniswap
    pancake pancakeswap sushiswap chainlink opensea aave bancor kyber compound balancer yearn oraclize gmx"""
)
# Terms of the trade, which are written like names and are no one's.
TRADE_TERMS = _stems(
    "abi amm api dapp dex ecdsa eoa evm ico ipfs json keccak kyc lp merkle rlp rng solidity twap ui unix url utc vrf"
)
NUMBERS = {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "ten": "10", "hundred": "100"}
ROLES = _stems(
    """owner admin administrator governance governor operator manager controller minter guardian keeper strategist ceo
    coo cfo creator deployer authorized pauser oracle multisig timelock dao"""
)
CHANGING = _stems(
    """set update change modify transfer send mint burn withdraw deposit claim approve remove delete add create pause
    unpause enable disable buy sell swap stake store emit repay borrow redeem execute harvest liquidate"""
)
NEGATIONS = _stems("not no non un never without cannot t invalid")
SENDING_SIDE = _stems("from sender source src")
RECEIVING_SIDE = _stems("to recipient receiver destination dst receive")

_OPPOSED = """max min, maximum minimum, max minimum, maximum min, buy sell, add remove, start end, enable disable,
    lock unlock, pause unpause, deposit withdraw, mint burn, increase decrease, include exclude, open close,
    stake unstake, input output, old new, first last, before after, grant revoke, whitelist blacklist, freeze unfreeze,
    borrow repay, upper lower, encode decode, wrap unwrap, long short"""
OPPOSITES = [
    pair
    for words in _OPPOSED.split(",")
    for ahead in [tuple(map(stem, words.split()))]
    for pair in (ahead, ahead[::-1])
]

# What the code shows without naming it, as words that a comment might use.
_SIGNS = {
    "ether": r"msg \. value|\bpayable\b|\. balance\b|\{ value :|\. value \(|\. send \(|\. transfer \( [\w$ .]+ \)",
    "caller": CALLER,
    "time": r"\bnow\b|\btimestamp\b",
    "all": r"\b(?:for|while) \(|\. balance\b|balanceOf \( (?:address \( )?this|returns \( [\w$ .]+ \[ \]",
    "multiple": r"\b(?:for|while) \(|\[ \]",
    "array": r"\[ \]|\. push \(|\. length\b",
    "add": r" \+=? | \+\+|\. push \(|\] = true\b",
    "subtract": r" -=? | --",
    "multiply": r" \*=? ",
    "divide": r" /=? ",
    "remove": r"\bdelete\b|\. pop \(|\] = false\b",
    "zero": r"\b0(?:x0+)?\b(?! [,;] \w+ <)",
    "nulladdress": r"address \( 0(?:x0+)? \)|\b0x0+\b",
    "transfer": r"\. send \(|\{ value :|\. value \(",
    "hash": r"\b(?:keccak256|sha3|sha256)\b",
    "signature": r"\becrecover\b|\bv , bytes32 _?r\b",
    "token": r"\b(?:I?(?:ERC|BEP)\d+\w*|balanceOf|totalSupply|allowance|\w*[tT]ransferFrom|_?mint|_burn)\b",
    "address": r"\bI[A-Z]\w+ |\bsender\b|\bthis\b",
    "flag": r"\bbool\b|\btrue\b|\bfalse\b",
    "destroy": r"\b(?:selfdestruct|suicide)\b",
    "create": r"\bnew [A-Z]|\bcreate2?\b",
}
_SIGN_PATTERNS = [(_stems(word), re.compile(pattern)) for word, pattern in _SIGNS.items()]


def name_stems(tokens: Iterable[str]) -> set[str]:
    return {word for token in set(tokens) if token[:1] in NAME_START for word in stems(token)}


def signs(text: str) -> set[str]:
    """The stems of the words that code implies. `text` is its tokens, joined by spaces."""
    return {word for words, pattern in _SIGN_PATTERNS if pattern.search(text) for word in words}


def is_grounded(word: str, evidence: set[str]) -> bool:
    return word in evidence or not evidence.isdisjoint(GROUNDS.get(word, ()))


def contradicts(said: Sequence[str], name: Sequence[str]) -> bool:
    """Whether a sentence has the opposite of a word of the name, in place of that word."""
    return any(
        own in name and other not in name and other in said and not is_grounded(own, {*said})
        for own, other in OPPOSITES
    )
