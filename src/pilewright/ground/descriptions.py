"""The class of a layer, from its description in the manner of BS 5930 or ASTM D2488."""

import re

from pilewright.ground.soil import USCS

MADE_GROUND, TOPSOIL, PEAT, ROCK, CHALK = "made ground", "topsoil", "peat", "rock", "chalk"
VOID, UNKNOWN = "void", "unknown"
WEAK = (MADE_GROUND, TOPSOIL, PEAT, VOID)
"""Ground that can carry no pile."""

_ROCKS = (
    r"(?:sand|mud|silt|clay|lime|iron|grit|dolo|marl|ash)stone|(?:bed)?rock(?:head)?|shale|slate"
    r"|granite|granodiorite|diorite|basalt|dolerite|dolomite|gabbro|andesite|rhyolite|tuff|gneiss"
    r"|schist|phyllite|quartzite|psammite|(?:semi)?pelite|greywacke|conglomerate|breccia|coal"
    r"|seatearth|gypsum|halite|marble|calcarenite|argillite|igneous|metamorphic"
)
_NOUNS = {
    ROCK: _ROCKS,
    CHALK: "chalk",
    PEAT: "peat|muskeg|gyttja",
    MADE_GROUND: "concrete|tarmac(?:adam)?|macadam|asphalt|bitmac|hardcore|rubble|paving",
    "C": "clay|marl",
    "M": "silt|loam|loess",
    "S": "sand",
    "G": "gravel|cobble|boulder|shingle",
}
_NOUN = "|".join(_NOUNS.values())
# A noun that only qualifies the next word is not the soil: "boulder clay", "chalk fragments".
_PRINCIPAL = re.compile(
    rf"(?<!trace )(?<!some )(?<!occasional )\b({_NOUN})s?\b(?![ -](?:(?:{_NOUN})s?|fragments?"
    r"|pockets?|lens(?:es)?|partings?|clasts?|nodules?|sized?|colou?red|bound|rich)\b(?!\s+is))",
    re.IGNORECASE,
)
_MADE = re.compile(
    r"\bmade[ -]?(?:up )?g?r?ound|"
    r"\b(?:(?:back|land|rock)?fill|clinker|cinders?|slag|refuse|waste|bricks?(?![ -]red))\b"
)
_VOID = re.compile(r"(?:(?:possible|probable|open|old|mine) )*(?:void|cavity|workings)\b")
_STRENGTH = re.compile(r"\b(?:soft|firm|stiff|hard|loose|dense)\b", re.IGNORECASE)
_CHALK = re.compile(r"structureless chalk|\bgrade d[mc]\b|^[\w ]*\bchalk(?: formation)?\s*:")
_PLASTIC = re.compile(r"\b(?:fat|elastic|high(?:ly)?[ -]plastic\w*)")
_SYMBOL = re.compile(r"(?:^|[(\[,:] ?)([A-Z]{2})(?: ?[-/] ?([A-Z]{2}))?(?:$|[)\],:]| - )")
_OTHER_SYMBOLS = {"PT": PEAT, "CI": "CL", "CV": "CH", "CE": "CH", "MI": "ML", "MV": "MH"}
_LEGEND_HUNDREDS = dict(
    zip("12345678", (MADE_GROUND, "CL", "ML", "SP", "GP", PEAT, "GP", ROCK), strict=True)
)
_NAMES = {"G": "gravel", "S": "sand", "M": "silt", "C": "clay", "O": "organic soil"}
_DESCRIBED_BLOWS = {"very soft": 2.0, "very loose": 4.0, "soft": 4.0, "firm": 8.0, "loose": 10.0}


def classify(description: str, legend: str = "", legend_text: str = "") -> tuple[str, str]:
    """A layer's class, and what it rests on.

    The legend decides where the description names no soil. It also overrules a soil with made
    ground, peat or chalk, which logs often describe by their grains alone.
    """
    described, coded = _described(description), _coded(legend.strip(), legend_text)
    overruled = described in USCS and coded in (MADE_GROUND, TOPSOIL, PEAT, CHALK)
    if overruled or (described == UNKNOWN and coded != UNKNOWN):
        return coded, f"legend {legend}"
    return described, "description"


def soil_name(soil: str) -> str:
    """A class in words, with its symbol if it has one: "sand (SM)"."""
    return f"{_NAMES[soil[0]]} ({soil})" if soil in USCS else soil


def described_blows(description: str) -> float | None:
    """The top of the band of N for ground described as soft or loose (Terzaghi and Peck 1948)."""
    found = re.search(rf"\b({'|'.join(_DESCRIBED_BLOWS)})\b", _head(description).lower())
    return _DESCRIBED_BLOWS[found[1]] if found else None


def _coded(legend: str, legend_text: str) -> str:
    if (soil := _described(legend_text)) != UNKNOWN:
        return soil
    if re.fullmatch(r"[1-8]\d\d", legend):
        return {"101": TOPSOIL, "805": CHALK}.get(legend, _LEGEND_HUNDREDS[legend[0]])
    return _described(legend)


def _described(description: str) -> str:
    text = " ".join(description.split())
    lower, head = text.lower(), _head(text)
    if _MADE.search(lower) or lower in ("mg", "m ground"):
        return MADE_GROUND
    if re.search(r"\btop ?soil\b|^turf\b", head.lower()) or re.search(r"[(\[]topsoil", lower):
        return TOPSOIL
    if _VOID.match(lower):
        return VOID
    if _CHALK.search(lower):
        return CHALK
    if symbol := _symbol(text):
        return symbol
    nouns = list(_PRINCIPAL.finditer(head))
    if not nouns:
        return UNKNOWN
    principal = next((noun for noun in nouns if noun[1].isupper()), nouns[0])
    kind = _kind(principal[1])
    if any(_kind(noun[1]) == PEAT for noun in nouns):
        return PEAT
    if re.search(r"\bboulder.*\b(?:bedrock|rockhead)|\b(?:weak|strong)\b.*\bmarl", head.lower()):
        return ROCK
    if kind in ("C", "M"):
        return _fine(kind, head.lower(), bool(_PLASTIC.search(lower)))
    return _coarse(kind, head.lower(), lower) if kind in ("S", "G") else kind


def _head(text: str) -> str:
    """The words up to the end of the first clause that names a soil, without a formation's name."""
    plain = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", text)
    label, _, rest = plain.partition(":")
    named = (
        rest
        and len(label.split()) <= 4
        and not (_STRENGTH.search(label) and _PRINCIPAL.search(label))
        and not re.search(r"(?:top ?soil|peat).*:|recovered", plain.lower())
    )
    plain = rest if named and _PRINCIPAL.search(rest.split(".")[0]) else plain
    if not (first := _PRINCIPAL.search(plain)):
        return text
    end = re.compile(r"[.;]|\b(?:with|w/|containing|occasional|rare|trace|some)\b", re.IGNORECASE)
    found = end.search(plain, first.end())
    return plain[: found.start()] if found else plain


def _kind(noun: str) -> str:
    return next(kind for kind, nouns in _NOUNS.items() if re.fullmatch(nouns, noun.lower()))


def _symbol(text: str) -> str | None:
    short = re.fullmatch(r"\w\w(?: ?[-/] ?\w\w)?", text)
    for first, second in _SYMBOL.findall(text.upper() if short else text):
        for symbol in (f"{first}-{second}", f"{second}-{first}", first):
            if symbol in USCS or symbol in _OTHER_SYMBOLS:
                return _OTHER_SYMBOLS.get(symbol, symbol)
    return None


def _fine(kind: str, head: str, plastic: bool) -> str:
    organic = re.search(r"(?<!slightly )\b(?:organic|peaty)\b", head)
    return ("O" if organic else kind) + ("H" if plastic else "L")


def _coarse(kind: str, head: str, whole: str) -> str:
    """The class of a sand or gravel: "silty" makes SM, and "slightly silty" makes SP-SM."""
    words = {"M": ("silty", "silt"), "C": ("clayey", "clay")}
    much = [
        fines
        for fines, (adjective, noun) in words.items()
        if re.search(rf"(?<!slightly )\b{adjective}\b|(?:\band |& |/){noun}\b", head)
    ]
    if much:
        return f"{kind}C-{kind}M" if len(much) == 2 else kind + much[0]
    for fines, (adjective, noun) in words.items():
        if adjective in head or re.search(rf"\bwith {noun}\b(?! \w+s\b)", whole):
            return f"{kind}P-{kind}{fines}"
    return f"{kind}P"
