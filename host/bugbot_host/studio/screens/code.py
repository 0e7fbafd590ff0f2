"""The Code screen: editing the folder's programs, and running them. Train's reward editor asks here too."""

from functools import cache
from pathlib import Path
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, is_token_subtype

from bugbot.errors import BugBotError
from bugbot.programs import editing
from bugbot.programs.record import RunOptions

from ..program_runner import Job
from ..views import View
from . import Screen

_STYLES = {
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Builtin: "name",
    Name.Function: "name",
    Name.Class: "name",
}


@cache
def _style_of(token: Any) -> str:
    return next((style for kind, style in _STYLES.items() if is_token_subtype(token, kind)), "")


class CodeScreen(Screen):
    ACTIONS = ("new_program", "save_program", "run_program", "end_program")
    QUESTIONS = ("read_program", "colours")

    def state(self) -> View:
        return {"longestProgram": editing.LONGEST}

    def greeting(self) -> list[tuple[str, Any]]:
        news = self.robot_thread.program.news
        return [("program", news)] if news else []

    def new_program(self, typed: str, kind: str) -> str:
        path = self.folder.typed(typed, ".py")
        editing.create_program(path, editing.STARTERS[kind])
        self.footer.note(f"made {path.name}")
        return path.name

    def read_program(self, name: str) -> View:
        path = self.folder.path(name, ".py")
        try:
            text = editing.read_program(path)
        except (BugBotError, OSError) as error:
            return {"text": "", "problem": self.folder.describe(error)}
        return {"text": text, "stamp": editing.stamp(text)}

    def save_program(self, name: str, text: str, edited_from: int) -> View:
        """A problem is part of the answer, as the page shows it beside the text, and keeps trying."""
        path = self.folder.path(name, ".py")
        try:
            editing.save_program(path, text, edited_from)
        except (BugBotError, OSError) as error:
            return {"problem": self.folder.describe(error)}
        return {"stamp": editing.stamp(text)}

    def colours(self, text: str) -> list[list[tuple[str, str]]]:
        """For each line, its pieces: a style, and the letters that have it."""
        lines: list[list[tuple[str, str]]] = [[]]
        for _, token, letters in PythonLexer().get_tokens_unprocessed(text[: editing.LONGEST]):
            style = _style_of(token)
            first, *others = letters.split("\n")
            if lines[-1] and lines[-1][-1][0] == style:
                first = lines[-1].pop()[1] + first
            lines[-1].append((style, first))
            lines += [[(style, each)] for each in others]
        return lines

    def run_program(self, name: str) -> None:
        self.run(name)

    def end_program(self) -> None:
        self.robot_thread.ask(self.robot_thread.program.stop)

    def on_stop(self) -> None:
        self.end_program()

    def run(self, name: str, address: str | None = None, seed: int | None = None) -> None:
        script, thread = self.folder.path(name, ".py"), self.robot_thread

        def show_command(robot: str | None) -> None:
            on_robot = ["--robot", self.folder.shorten(robot)] if robot else []
            self.footer.command("run", name, *on_robot, *([] if seed is None else ["--seed", seed]))

        job = Job(
            RunOptions(Path(script.name)),  # as its mistakes will name it. The studio works in its folder
            address,
            seed=seed,
            stamp=editing.stamp(editing.read_program(script)),
            keeps_to_show=True,
            on_address=show_command,
        )
        thread.ask(thread.run_program, job).result()
