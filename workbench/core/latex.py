"""Tables as LaTeX, in which any text comes out as it was typed."""

import re
import unicodedata
from collections.abc import Sequence

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
# pdfLaTeX reads accented letters as UTF-8, but not these signs.
_MATHS = {
    "−": "-",
    "≥": r"\geq",
    "≤": r"\leq",
    "≈": r"\approx",
    "∞": r"\infty",
    "→": r"\rightarrow",
}
_MATHS |= {"<": "<", ">": ">", "|": "|", "±": r"\pm", "×": r"\times", "·": r"\cdot"}
for _letter in _GREEK:
    _name = unicodedata.name(_letter).split()[-1].lower().replace("lamda", "lambda")
    _MATHS[_letter] = "\\" + (_name.capitalize() if _letter.isupper() else _name)
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"`": r"\textasciigrave{}", '"': r"\texttt{\char34}", "\N{NO-BREAK SPACE}": "~"}
    | {sign: f"${code}$" for sign, code in _MATHS.items()}
    | {sign: f"\\textsuperscript{{{n}}}" for n, sign in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
    | {sign: f"\\textsubscript{{{n}}}" for n, sign in enumerate("₀₁₂₃₄₅₆₇₈₉")}
    | {"⁻": r"\textsuperscript{$-$}"}
)
_NUMBER = re.compile(r"[−+<>-]?\.?\d[^A-Za-z]*(e[−+-]?\d+)?|")
_MOST_FLOATING_ROWS = 45  # more would run off the page


def escaped(text: str) -> str:
    """Text that LaTeX prints as it stands, on one line."""
    text = re.sub("[\x00-\x20\x7f]+", " ", text).strip().translate(_ESCAPES)
    text = re.sub(r"-(?=-)|'(?=')", r"\g<0>{}", text)  # which would join into a dash or a quote
    # After the end of a row, a bracket or a star would be read as that command's own.
    return "{}" + text if text.startswith(("[", "*")) else text


def latex_table(
    title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], note: str = ""
) -> str:
    """A floating table, or a `longtable` if it needs several pages. Numbers stand to the right."""
    sides = "".join(
        "r" if all(_NUMBER.fullmatch(row[at]) for row in rows) else "l"
        for at in range(len(headings))
    )
    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in (headings, *rows))
    ruled = [r"\toprule", head, r"\midrule"]
    caption = [rf"\caption{{{escaped(title)}}}"] if title else []
    small = [rf"\par\smallskip{{\footnotesize {escaped(note)}\par}}"] if note else []
    if len(rows) > _MOST_FLOATING_ROWS:
        lines = [
            r"% Needs \usepackage{booktabs,longtable}",
            rf"\begin{{longtable}}{{{sides}}}",
            *(rf"{each} \\" for each in caption),
            *(*ruled, r"\endfirsthead", *ruled, r"\endhead"),
            *(*body, r"\bottomrule", r"\end{longtable}", *small),
        ]
    else:
        lines = [
            r"% Needs \usepackage{booktabs}",
            *(r"\begin{table}", r"\centering", *caption, rf"\begin{{tabular}}{{{sides}}}"),
            *(*ruled, *body, r"\bottomrule", r"\end{tabular}", *small, r"\end{table}"),
        ]
    return "\n".join(lines) + "\n"
