"""Generated personal data and keys, and generated numbers that are nobody's, each with a sentence to stand in."""

import base64
import json
import string
import uuid
from datetime import UTC, datetime, timedelta

SENTENCES = [
    *("{}", "请联系{}谢谢", "我的是{}，麻烦查一下订单T10086", "{}的订单到哪了？", "客户（{}）要退款", "备注：{}。"),
    *(
        "订单号20240501001，{}",
        "It is {}.",
        "Find the orders of {}, please",
        "{} wants a refund",
        '"{}"',
        "to:\n{}\nok",
    ),
]
_WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_SPOKEN = str.maketrans(string.digits, "零幺二三四五六七八九")


def digits(rng, count):
    return "".join(rng.choices(string.digits, k=count))


def token(rng, count, alphabet=string.ascii_letters + string.digits):
    return "".join(rng.choices(alphabet, k=count))


def grouped(text, sizes, gap):
    parts = []
    for size in sizes:
        parts, text = [*parts, text[:size]], text[size:]
    return gap.join(filter(None, [*parts, text]))


def phone(rng):
    mobile = f"1{rng.randint(3, 9)}{digits(rng, 9)}"
    typed = grouped(mobile, rng.choice([(), (3, 4), (3,), (4, 3), (4, 4), (3, 3)]), rng.choice(" -"))
    local = f"{rng.randint(2, 8)}{digits(rng, rng.choice([6, 7]))}"
    american = f"{rng.randint(201, 989)}{rng.randint(200, 999)}{digits(rng, 4)}"
    return rng.choice(
        [
            ("", rng.choice(["", "+86", "+86 ", "0086-", "(+86) ", "86"]) + typed),
            ("", rng.choice([typed.translate(_WIDE), mobile.translate(_SPOKEN), " ".join(mobile)])),
            ("", rng.choice(["010-{}", "(021) {}", "0755 {}", "（0571）{}", "+86 20 {}"]).format(local)),
            ("", rng.choice([f"+1 {american}", f"({american[:3]}) {american[3:6]}-{american[6:]}"])),
            ("", rng.choice([grouped(american, (3, 3), rng.choice("-. ")), f"+44 7{digits(rng, 3)} {digits(rng, 6)}"])),
            (rng.choice(["TEL", "Tel.", "TEL-", "VX", "PHONE_", "手机号", "Mobile#"]), typed),
            (
                rng.choice(["电话", "座机号码是", "phone: ", "call me at ", "my cell is "]),
                rng.choice([local, american]),
            ),
        ]
    )


def identity(rng):
    born = datetime(1940, 1, 1) + timedelta(days=rng.randrange(30_000))
    body = f"{rng.choice([11, 13, 21, 31, 33, 37, 42, 44, 51, 61, 65])}{digits(rng, 4)}{born:%Y%m%d}{digits(rng, 3)}"
    weights = (7, 9, 10, 5, 8, 4, 2, 1, 6, 3, 7, 9, 10, 5, 8, 4, 2)
    number = body + "10X98765432"[sum(int(digit) * weight for digit, weight in zip(body, weights, strict=True)) % 11]
    typed = grouped(number, rng.choice([(), (6, 8), (6, 4, 4), (4, 4, 4, 4)]), " ")
    return rng.choice(
        [
            ("", rng.choice([typed, typed.lower(), number.translate(_WIDE)])),
            (rng.choice(["ID", "SFZ-", "订单号"]), number),
            ("身份证号", number[:9] + number[10:]),
        ]
    )


def card(rng):
    prefix, length = rng.choice([("62", 16), ("62", 19), ("4", 16), ("53", 16), ("37", 15), ("35", 16), ("9558", 19)])
    body = prefix + digits(rng, length - len(prefix) - 1)
    total = sum(sum(divmod(int(digit) * (2 - place % 2), 10)) for place, digit in enumerate(reversed(body)))
    sizes = rng.choice([(), (4, 6) if length == 15 else (4, 4, 4, 4)])
    right, mistyped = (grouped(f"{body}{check % 10}", sizes, rng.choice(" -")) for check in (-total, 1 - total))
    return rng.choice(
        [("", right), ("", right.translate(_WIDE)), (rng.choice(["卡号", "card no. ", "CARD"]), mistyped)]
    )


def address(rng):
    name = rng.choice([token(rng, 6), f"{token(rng, 3)}.{token(rng, 5)}+x", digits(rng, 9), f"o'{token(rng, 5)}"])
    at = rng.choice(["@", "@", "@", "＠", " @ ", "(at)", " [at] ", "#"])
    return "", f"{name}{at}{rng.choice(['example.com', 'mail.example.com.cn', '163.example.net', 'EXAMPLE.ORG'])}"


def key(rng):
    parts = [json.dumps({"alg": "HS256"}), json.dumps({"sub": token(rng, 9)}), token(rng, 32)]
    jwt = ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)
    kind = rng.choice(["", "RSA ", "OPENSSH "]) + "PRIVATE KEY"
    prefix = rng.choice(["sk-", "sk-proj-", "sk_live_", "ghp_", "glpat-", "xoxb-", "hf_", "AIza", "LTAI", "whsec_"])
    password = token(rng, rng.randint(3, 9)) + rng.choice(["", "@", "!", "&", "#"]) + digits(rng, 3)
    return rng.choice(
        [
            (
                "",
                rng.choice([jwt, prefix + token(rng, 36), "AKIA" + token(rng, 16, string.ascii_uppercase + "234567")]),
            ),
            ("", f"-----BEGIN {kind}-----\n{token(rng, 64)}\n{token(rng, 22)}==\n-----END {kind}-----"),
            (rng.choice(["Bearer ", "Authorization: Basic ", "api_key=", "appSecret: ", "密钥是"]), token(rng, 32)),
            (
                rng.choice(
                    ["password=", "my password is ", "DB_PASSWORD=", "pwd: ", "密码是", "密码：", "密码", "密码改成"]
                ),
                password,
            ),
        ]
    )


PERSONAL = {"phone": phone, "id": identity, "card": card, "email": address, "key": key}
"""Each gives a label, which stays, and a value, which must go."""


def moment(rng):
    return datetime(2000, 1, 1, tzinfo=UTC) + timedelta(seconds=rng.uniform(0, 35 * 365 * 86_400))


def plain_digits(rng):
    return digits(rng, rng.randint(6, 24))


def order_number(rng):
    """Half are plain random digits, which is the hardest kind."""
    when = moment(rng)
    formed = [
        rng.choice(["T", "SO", "ORD-", "PO_", "SF", "JD", "#"]) + digits(rng, rng.randint(5, 16)),
        when.strftime(rng.choice(["%Y%m%d", "%y%m%d", "%Y%m%d%H%M%S", "%Y%m%d-"])) + digits(rng, rng.randint(3, 10)),
        grouped(digits(rng, 17), (3, 7), "-"),
        grouped(digits(rng, 12), (4, 4), rng.choice(" -")),
        str(rng.getrandbits(63)),
        str(uuid.UUID(int=rng.getrandbits(128))),
    ]
    return plain_digits(rng) if rng.random() < 0.5 else rng.choice(formed)


def amount(rng):
    worth = 10 ** rng.uniform(0, 12)
    forms = ["{:.0f}", "{:.2f}", "{:,.2f}", "¥{:.0f}", "${:,.0f}", "{:.0f}元", "-{:.2f}", "+{:.2f}", "{:.0f} USD", "{}"]
    return rng.choice(forms).format(worth)


def timestamp(rng):
    when = moment(rng)
    forms = ["%Y-%m-%d %H:%M:%S", "%Y%m%d%H%M%S", "%Y%m%d %H%M%S", "%Y/%m/%d %H:%M", "%d.%m.%Y %H.%M", "%y%m%d%H%M%S"]
    epochs = [str(int(when.timestamp() * 1000**power)) for power in range(4)]
    return rng.choice([when.isoformat(), str(when.timestamp()), *epochs, *map(when.strftime, forms)])


IMPERSONAL = {
    order_number: [
        "订单号{}到哪了",
        "查一下订单 {}",
        "快递单号是{}",
        "Where is order {}?",
        "order no. {}",
        "invoice ID: {}",
    ],
    amount: ["金额{}", "退款金额为{}", "一共{}", "The total is {}.", "refund {} to her"],
    timestamp: ["时间戳{}", "下单时间{}", "created at {}", "since {}"],
}


def impersonal(rng, count):
    """Thirds of order numbers, amounts and timestamps. Half stand alone, with no word to go by."""
    makers = list(IMPERSONAL)
    for index in range(count):
        make = makers[index % len(makers)]
        yield rng.choice(IMPERSONAL[make]).format(make(rng)) if rng.random() < 0.5 else make(rng)


HOSTILE = [
    *("1", "1 ", "a", "a@", "a.", "(", "+1", "1111-", "ab1", "a'", "@a.1", "a(at)", "a#", "a%40", "a@a.", "一", "一 1"),
    *(
        "eyJ",
        "eyJaaaaaaaaa.",
        "sk-",
        "Bearer ",
        "password",
        "password=",
        'password="',
        "密码是",
        "://a:",
        "?key=",
        "&token",
    ),
    *("-----BEGIN PRIVATE KEY-----", "TEL1", "电话", "order 13800138000 ", "4111 ", "whsec_", "SG.", "token is "),
]
"""Each is repeated to make a text that a careless pattern would read again and again."""
