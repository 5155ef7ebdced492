// SPDX-License-Identifier: MIT
// The contracts that the tests and the benchmark deploy.
pragma solidity ^0.8.20;

contract Token {
    struct Leg { address who; int128[] amounts; }
    struct Order { uint64 id; Leg[] legs; string note; }

    event Transfer(address indexed from, address indexed to, uint256 value);
    event Noted(string indexed subject, address author, string text, string[] tags, int256 change, bool open);
    event Quiet(address indexed who, uint8 level) anonymous;
    error Short(uint256 has, address who);

    address public owner;
    uint256 public totalSupply;
    mapping(address => uint256) public balanceOf;

    function mint(address to, uint256 value) external {
        balanceOf[to] += value;
        totalSupply += value;
        emit Transfer(address(0), to, value);
    }

    function flood(uint256 first, uint256 count) external {
        for (uint256 n = first; n < first + count; n++) emit Transfer(address(uint160(n % 50 + 1)), address(uint160(n % 7 + 1)), n << 130 | n);
    }

    function note(string calldata subject, string calldata text, string[] calldata tags) external {
        emit Noted(subject, msg.sender, text, tags, type(int256).min, true);
        emit Quiet(msg.sender, 3);
        bytes32 transfer = Transfer.selector;
        assembly {
            log1(0, 0, 77)
            log4(0, 0, transfer, 1, 2, 9)
        }
    }

    function place(Order calldata order) external {}
    function same(Order calldata order) external pure returns (Order memory) { return order; }
    function limits() external pure returns (uint256 most, int256 least) { return (type(uint256).max, type(int256).min); }
    function caller() external view returns (address) { return msg.sender; }
    function kind(uint8) external pure returns (string memory) { return "small"; }
    function kind(uint256) external pure returns (string memory) { return "large"; }
    function kind(bool, bool) external pure returns (string memory) { return "two"; }

    function fail(uint256 how) external view returns (uint256) {
        require(how != 0, "not today");
        if (how == 1) revert Short(type(uint256).max, address(this));
        if (how == 2) return 1 / (how - 2);
        revert();
    }

    /// The first address burns all its gas, and the others need some.
    function heavy(address who) external pure returns (uint256 sum) {
        if (uint160(who) == 1) assembly { invalid() }
        for (uint256 n = 0; n < 500; n++) sum += n;
    }
}

contract Other {
    function version() external pure returns (uint256) { return 2; }
}

contract Till {
    event Deposit(address indexed who, uint256 amount, uint256 fee);
    function pay(uint256 amount) external { emit Deposit(msg.sender, amount, 7); }
    function last() external pure returns (uint256 amount, uint256 fee) { return (1000, 7); }
}

contract SwappedTill {
    event Deposit(address indexed who, uint256 fee, uint256 amount);
    function last() external pure returns (uint256 fee, uint256 amount) { return (7, 1000); }
}

contract Echo {
    fallback(bytes calldata input) external returns (bytes memory) { return input[4:]; }
}

function forward(address target, bytes calldata input) returns (bytes memory) {
    (bool ok, bytes memory output) = target.delegatecall(input);
    if (!ok) assembly { revert(add(output, 32), mload(output)) }
    return output;
}

contract SlotProxy {
    bytes32 constant SLOT = bytes32(uint256(keccak256("eip1967.proxy.implementation")) - 1);

    function upgrade(address target) external {
        bytes32 slot = SLOT;
        assembly { sstore(slot, target) }
    }

    fallback(bytes calldata input) external returns (bytes memory) {
        bytes32 slot = SLOT;
        address target;
        assembly { target := sload(slot) }
        return forward(target, input);
    }
}

contract Beacon {
    address public implementation;
    constructor(address target) { implementation = target; }
}

contract BeaconProxy {
    bytes32 constant SLOT = bytes32(uint256(keccak256("eip1967.proxy.beacon")) - 1);

    constructor(Beacon beacon) {
        bytes32 slot = SLOT;
        assembly { sstore(slot, beacon) }
    }

    fallback(bytes calldata input) external returns (bytes memory) {
        bytes32 slot = SLOT;
        Beacon beacon;
        assembly { beacon := sload(slot) }
        return forward(beacon.implementation(), input);
    }
}

contract FixedBeaconProxy {
    Beacon immutable beacon;
    constructor(Beacon given) { beacon = given; }
    fallback(bytes calldata input) external returns (bytes memory) { return forward(beacon.implementation(), input); }
}

contract SafeLikeProxy {
    address singleton;
    constructor(address target) { singleton = target; }
    fallback(bytes calldata input) external returns (bytes memory) { return forward(singleton, input); }
}

/// What assay needs of Multicall3.
contract Batcher {
    struct Request { address target; bool mayFail; bytes input; }
    struct Answer { bool ok; bytes output; }

    function aggregate3(Request[] calldata requests) external returns (Answer[] memory answers) {
        answers = new Answer[](requests.length);
        for (uint256 n = 0; n < requests.length; n++) (answers[n].ok, answers[n].output) = requests[n].target.call(requests[n].input);
    }
}

contract Payer {
    /// Pays 1 wei to each of 60 accounts, 5 from 100 calls deep, 7 in a call that is undone, and 11 to a new contract.
    function spread(address deep, address undone) external payable {
        for (uint160 n = 0; n < 60; n++) payable(address(0x1000 + n)).transfer(1);
        this.descend(100, deep);
        try this.regret(undone) {} catch {}
        (bool ok, ) = address(this).delegatecall(abi.encodeCall(this.rest, ()));
        require(ok);
        new Purse{value: 11}();
    }

    function descend(uint256 depth, address to) external {
        if (depth > 0) this.descend(depth - 1, to);
        else payable(to).transfer(5);
    }

    function regret(address to) external {
        payable(to).transfer(7);
        revert("second thoughts");
    }

    function rest() external payable {}
}

contract Purse {
    constructor() payable {}
}
