"""One HTML file that needs nothing else: its pictures and its style are inside it.

Every function here escapes the text that it is given, so a label such as `<b>` stays text.
"""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import NewType

from bugbot.files import as_text, check_output, write_whole
from bugbot.pictures import figure

Html = NewType("Html", str)

_START = '<!doctype html>\n<html lang="en" data-made-by="bugbot">\n'
_STYLE = """
body { font: 17px/1.5 system-ui, sans-serif; color: #1d2733; background: #f3f5f8; margin: 0; }
main { max-width: 1000px; margin: auto; padding: 16px 20px 48px; }
h1 { font-size: 2rem; margin: 24px 0 4px; }
h2 { margin: 0 0 8px; }
section { background: white; border-radius: 14px; padding: 24px; margin-top: 20px; }
pre { background: #1d2733; color: #e9eef5; padding: 10px 14px; border-radius: 8px; font-size: 14px;
      white-space: pre-wrap; overflow-wrap: anywhere; }
.row { display: flex; flex-wrap: wrap; gap: 16px; }
figure { flex: 1 1 380px; margin: 12px 0; text-align: center; }
img { max-width: 100%; }
figcaption { color: #4c5a6b; font-size: 15px; }
.score { flex: 1 1 180px; background: #e6f1f9; border-radius: 14px; padding: 14px 20px; margin-top: 8px; }
.score b { display: block; font-size: 2rem; color: #005a8d; }
table { border-collapse: collapse; margin: 12px 0; }
th, td { padding: 4px 14px; border-bottom: 1px solid #d9dfe7; text-align: left; }
.matrix { overflow: auto; max-height: 900px; }
.matrix table { margin: 12px auto; font-size: 15px; }
.matrix th { border: 0; padding: 4px 8px; font-weight: normal; text-align: center; max-width: 9em; }
.matrix th[scope=row] { text-align: right; }
.matrix th[scope] { overflow-wrap: break-word; }
.matrix th:not([scope]) { font-weight: bold; }
.matrix td { border: 2px solid white; padding: 0 4px; min-width: 56px; height: 56px; text-align: center;
             background: #f3f7fb; print-color-adjust: exact; }
.many td { min-width: 22px; height: 26px; }
.many th[scope=col] { writing-mode: vertical-rl; text-align: end; padding: 8px 2px; max-height: 9em; }
figure:has(.matrix) { min-width: 0; }
figure:has(.many) { flex-basis: 100%; }
@page { margin: 14mm; }
@media print {
  body { font-size: 10.5pt; line-height: 1.35; background: none; }
  main, section { padding: 0; }
  h1 { margin-top: 0; }
  h2 { break-after: avoid; }
  figure, tr, pre { break-inside: avoid; }
  figcaption { font-size: 9.5pt; }
  pre { color: inherit; background: none; border: 1px solid #d9dfe7; }
}
"""


def paragraph(text: str) -> Html:
    return Html(f"<p>{escape(text)}</p>")


def command(text: str) -> Html:
    return Html(f"<pre>{escape(text)}</pre>")


def bullets(items: Iterable[str]) -> Html:
    listed = "".join(f"<li>{escape(item)}</li>" for item in items)
    return Html(f"<ul>{listed}</ul>" if listed else "")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Html:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(
        "<tr>" + "".join(f"<td>{escape(str(cell))}</td>" for cell in row) + "</tr>" for row in rows
    )
    return Html(f"<table><tr>{head}</tr>{body}</table>")


def confusion_matrix(labels: Sequence[str], counts: Sequence[Sequence[int]], caption: str) -> Html:
    """A table with a row for each true label, shaded by each count's share of its row."""

    def cell(count: int, total: int) -> str:
        if not count:
            return "<td></td>"
        ink = "; color: white" if count / total > 0.6 else ""
        return f'<td style="background: rgb(0 70 125 / {0.08 + 0.92 * count / total:.0%}){ink}">{count}</td>'

    head = "".join(f'<th scope="col">{escape(label)}</th>' for label in labels)
    body = "".join(
        f'<tr><th scope="row">{escape(label)}</th>{"".join(cell(count, total) for count in row)}</tr>'
        for label, row, total in zip(labels, counts, map(sum, counts), strict=True)
    )
    return Html(
        f'<figure><div class="matrix{" many" if len(labels) > 4 else ""}"><table>'
        f'<tr><th></th><th colspan="{len(labels)}">The net said</th></tr>'
        f"<tr><th>It really was</th>{head}</tr>{body}</table></div>"
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def score(number: str, meaning: str) -> Html:
    """A headline number."""
    return Html(f'<div class="score"><b>{escape(number)}</b>{escape(meaning)}</div>')


def picture(image: bytes, caption: str, image_type: str = "png") -> Html:
    return Html(figure(image, caption, image_type))


def asset(name: str) -> Html:
    """One of our own .css or .js files from this folder, written into the page."""
    path = Path(__file__).with_name(name)
    tag = {".css": "style", ".js": "script"}[path.suffix]
    return Html(f"<{tag}>\n{path.read_text(encoding='utf-8')}</{tag}>")


def side_by_side(*parts: Html) -> Html:
    return Html(f'<div class="row">{"".join(parts)}</div>')


def section(title: str, *parts: Html) -> Html:
    return Html(f"<section><h2>{escape(title)}</h2>\n" + "\n".join(parts) + "</section>")


def check_report_output(path: Path) -> None:
    check_output(path, "one of our reports", _is_report)


def _is_report(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as old:
        return old.read(len(_START)) == _START


def save(path: Path, title: str, *parts: Html) -> None:
    check_report_output(path)
    head = (
        '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{escape(title)}</title><style>{_STYLE}</style>'
    )
    body = f"<main><h1>{escape(title)}</h1>\n" + "\n".join(parts) + "</main>"
    write_whole(path, as_text(f"{_START}<head>{head}</head>\n<body>{body}</body></html>\n").encode())
