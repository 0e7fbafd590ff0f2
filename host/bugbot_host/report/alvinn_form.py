"""The ALVINN page's two forms. A worksheet has no answers in its file, not even hidden ones."""

from dataclasses import dataclass
from html import escape

from . import page
from .page import Html

_NAME_AND_BUTTONS = """<p class="name"><label>Name <input id="name" autocomplete="off"></label></p>
<p class="screen">Type in the boxes, or print the sheet and write on it. To hand it in, print it or save it as
a PDF. <span id="kept">This browser remembers what you type. The file itself does not.</span></p>
<p class="screen"><button id="print">Print or save as PDF</button>
<button id="clear">Clear my answers</button></p>"""


@dataclass
class Form:
    worksheet: bool
    asked: int = 0

    def question(self, words: str, answer: str) -> Html:
        """The next question, above its answer or room for one."""
        self.asked += 1
        asking = f"<b>Question {self.asked}.</b> {escape(words)}"
        if not self.worksheet:
            return Html(f'<div class="question"><p>{asking}</p><p class="answer">{escape(answer)}</p></div>')
        box = f"question-{self.asked}"
        return Html(
            f'<div class="question"><p><label for="{box}">{asking}</label></p>'
            f'<textarea id="{box}" rows="4" autocomplete="off"></textarea><div class="written"></div></div>'
        )

    def report_only(self, *parts: Html) -> Html:
        return Html("" if self.worksheet else "\n".join(parts))

    def opening(self) -> Html:
        return Html(page.asset("alvinn.css") + _NAME_AND_BUTTONS * self.worksheet)

    def closing(self) -> Html:
        return page.asset("alvinn_form.js") if self.worksheet else Html("")
