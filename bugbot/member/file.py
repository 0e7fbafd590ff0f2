"""Loading a member's Python file, and turning its mistakes into "mine.py line 7: ..."."""

import difflib
import re
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any

from bugbot.errors import BugBotError, MemberFileError
from bugbot.files import PathLike
from bugbot.member.hints import hint

_MODULE = "__member__"  # not "__main__", so that what the file does as a program is skipped
_LONGEST = 400  # letters of an error, or of a line of code


class MemberFunction:
    """The function `name` from a fresh run of a member's file, in this process. Call it like the function.

    Each has its own globals, and its own copies of the files that it imports from beside it. Libraries are
    imported once. Loading and calling raise MemberFileError, with the line that failed.
    """

    def __init__(self, path: PathLike, name: str, argument: str) -> None:
        self.path = Path(path)
        self._file = self.path.resolve()
        source = self.path.read_bytes()
        allow_neighbours(self._file)
        module = ModuleType(_MODULE)
        module.__file__ = str(self._file)
        self._modules = {_MODULE: module}
        self._libraries = set(sys.modules)
        self.function: Any = None
        self._run(lambda: exec(compile(source, self._file, "exec", dont_inherit=True), vars(module)))
        if not callable(function := getattr(module, name, None)):
            functions = [each for each, value in vars(module).items() if callable(value)]
            guess = "".join(f" It has {near}." for near in difflib.get_close_matches(name, functions, 1))
            raise MemberFileError(
                f"{path} has no function called {name}.{guess} Start one with: def {name}({argument}):"
            )
        self.function = function
        self._frame: FrameType | None = None

    def __call__(self, *arguments: Any) -> Any:
        return self._run(self.function, *arguments)

    def each(self, arguments: Sequence[Any]) -> list[Any]:
        """Its answer to each, far sooner than by a call for each."""
        return list(self._run(lambda: [*map(self.function, arguments)]))

    def checked(self, check: Callable[[Any], Any], *arguments: Any) -> Any:
        """`check(answer)`. If that raises BugBotError, the mistake is placed at the answer's `return`."""
        answer = self._run(self._call_noting_frame, *arguments)
        try:
            return check(answer)
        except BugBotError as error:
            raise self.mistake(str(error)) from None

    def mistake(self, what: str) -> MemberFileError:
        """An error for an answer that makes no sense: at the `return` after `checked`, or else the `def`."""
        steps = _definition(self.function) + (traceback.extract_stack(self._frame, 1) if self._frame else [])
        return MemberFileError(at_line(self.path, steps, what))

    def _call_noting_frame(self, *arguments: Any) -> Any:
        """A function's frame still knows its last line after it returns. A profiler is shown that frame."""
        if sys.getprofile():  # someone else's
            return self.function(*arguments)
        sys.setprofile(self._note_frame)
        try:
            return self.function(*arguments)
        finally:
            sys.setprofile(None)

    def _note_frame(self, frame: FrameType, event: str, _: object) -> None:
        self._frame = frame
        sys.setprofile(None)

    def _run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Python knows of the member's modules only while their code runs, so no other run shares them."""
        sys.modules.update(self._modules)
        known = len(sys.modules)
        try:
            return function(*arguments)
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # sys.exit() too
            raise MemberFileError(explain(error, self.path, self.function)) from error
        finally:
            if len(sys.modules) != known:
                self._modules |= imported_neighbours(self._file, self._libraries)
            for name in self._modules:
                sys.modules.pop(name, None)


def imported_neighbours(path: Path, libraries: set[str]) -> dict[str, ModuleType]:
    """The modules from beside that file, of those imported since `sys.modules` held just `libraries`."""

    def is_neighbour(name: str) -> bool:
        package = name.partition(".")[0]
        spec = getattr(sys.modules.get(package), "__spec__", None)
        if spec is None or package in libraries:
            return False
        places = spec.submodule_search_locations or [spec.origin or ""]
        return any(Path(place).parent == path.parent for place in places)

    return {name: sys.modules[name] for name in sys.modules.keys() - libraries if is_neighbour(name)}


def allow_neighbours(path: Path) -> None:
    """Let that file import the files beside it."""
    finder = _Neighbours(path.resolve().parent)
    if finder not in sys.meta_path:
        sys.path.append(str(finder.folder))
        sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)


@dataclass
class _Neighbours:
    """The member's files import each other first, as in Python. But their random.py never hides ours."""

    folder: Path

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((file for file in files if not file.startswith("<")), "")
        if path is not None or Path(importer).resolve().parent != self.folder:
            return None
        spec = PathFinder.find_spec(name, [str(self.folder)])
        return spec if spec and spec.loader else None  # a plain folder hides nothing


def explain(error: BaseException, path: Path, called: object = None) -> str:
    """The error, at the last line of the member's own that led to it, or else at the `def` of `called`."""
    steps = _definition(called) + traceback.extract_tb(error.__traceback__)
    if isinstance(error, SyntaxError):
        file = error.filename or str(path)
        steps.append(traceback.FrameSummary(file, error.lineno or 1, "", line=error.text or ""))
        what = f"{type(error).__name__}: {error.msg}"
        if re.search("null bytes|utf-8", what, re.IGNORECASE):
            what += ". Save the file as plain text, in UTF-8."
    elif isinstance(error, SystemExit):
        what = "It called exit(). Use return instead."
    else:
        what = f"{type(error).__name__}: {error!s:.{_LONGEST}}{hint(error)}"
    return at_line(path, steps, what) + _advise_renaming(error, path.resolve().parent)


def at_line(path: Path, steps: Sequence[traceback.FrameSummary], what: str) -> str:
    """`what`, at the last of those steps that is in the member's file or in one beside it."""
    folder = path.resolve().parent
    for step in reversed(steps):
        file = Path(step.filename)
        if file == path or file.parent == folder:
            code = f"\n    {step.line:.{_LONGEST}}" if step.line else ""
            return f"{path.with_name(file.name)} line {step.lineno}: {what}{code}"
    return f"{path}: {what}"


def line_of(mistake: str, name: str) -> int | None:
    """The line that `at_line` gave, if it is in the file of that name."""
    found = re.match(rf"{re.escape(name)} line (\d+): ", mistake)
    return int(found[1]) if found else None


def _definition(function: object) -> list[traceback.FrameSummary]:
    code = getattr(function, "__code__", None)
    return [traceback.FrameSummary(code.co_filename, code.co_firstlineno, code.co_name)] if code else []


def _advise_renaming(error: BaseException, folder: Path) -> str:
    """For each of the member's files that has the name of a library that the error speaks of."""
    elsewhere = [each for each in sys.path if Path(each).resolve() != folder]
    return "".join(
        f"\nYour {file.name} has the name of one of Python's libraries. Rename it my_{file.name}."
        for file in folder.glob("*.py")
        if repr(file.stem) in str(error)
        and (spec := PathFinder.find_spec(file.stem, elsewhere))
        and spec.loader
    )
