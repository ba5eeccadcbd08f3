"""The names that belong to the language, and so can never be renamed."""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


TYPES = _names("address bool string bytes byte int uint fixed ufixed var") | {
    f"{base}{size * step}" for base, step in (("uint", 8), ("int", 8), ("bytes", 1)) for size in range(1, 33)
}

# Spellings that the compiler reads as the same thing.
ALIASES = {"uint": "uint256", "int": "int256", "byte": "bytes1"}

KEYWORDS = TYPES | _names(
    """abstract anonymous as assembly break calldata catch constant constructor continue contract delete do else emit
    enum event external false for function hex if immutable import indexed interface internal is library mapping memory
    modifier new override payable pragma private public pure return returns storage struct throw transient true try type
    unchecked unicode using view virtual while wei gwei szabo finney ether seconds minutes hours days weeks years _"""
)

# Declared by the compiler. A contract can declare one of these itself, and so change what library code does.
GLOBALS = _names(
    """abi addmod assert blobhash block blockhash ecrecover gasleft keccak256 msg mulmod now require revert ripemd160
    selfdestruct sha256 sha3 suicide super this tx"""
)

# Every member of these is built in.
NAMESPACES = _names("abi block bytes msg string tx")

MEMBERS = _names(
    """address balance call callcode code codehash creationCode delegatecall interfaceId length offset pop push
    runtimeCode selector send slot staticcall unwrap wrap"""
)

CALL_OPTIONS = _names("gas salt value")

YUL = _names(
    """add addmod address and balance basefee blobbasefee blobhash blockhash break byte call callcode calldatacopy
    calldataload calldatasize caller callvalue case chainid clz codecopy codesize coinbase continue create create2
    default delegatecall difficulty div dup1 dup2 dup3 dup4 eq exp extcodecopy extcodehash extcodesize false for
    function gas gaslimit gasprice gt hex if invalid iszero jump jumpi keccak256 leave let log0 log1 log2 log3 log4
    lt mcopy mload mod msize mstore mstore8 mul mulmod not number or origin pc pop prevrandao return returndatacopy
    returndatasize revert sar sdiv selfbalance selfdestruct sgt sha3 shl shr signextend sload slt smod sstore
    staticcall stop sub suicide swap1 swap2 swap3 switch timestamp tload true tstore xor"""
)
