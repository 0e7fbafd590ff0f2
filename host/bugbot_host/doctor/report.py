"""What a check-up found, as text to paste into a message or as JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from bugbot.connection.frame import printable

Verdict = Literal["ok", "warning", "broken"]


@dataclass(frozen=True)
class Finding:
    check: str
    verdict: Verdict
    detail: str
    fix: str | None = None


@dataclass(frozen=True)
class Report:
    about: dict[str, str]
    findings: list[Finding]
    settings: dict[str, Any] | None
    """None for a robot that has none that it can use, such as the plain simulator."""

    @property
    def ok(self) -> bool:
        """Whether nothing is broken. There may still be warnings."""
        return all(finding.verdict != "broken" for finding in self.findings)

    @property
    def obstacles(self) -> list[Finding]:
        """What must be mended before the robot can be calibrated."""
        return [each for each in self.findings if each.verdict == "broken" and each.check != "dead zones"]

    @property
    def can_calibrate(self) -> bool:
        return self.settings is not None and not self.obstacles

    def as_json(self) -> dict[str, Any]:
        findings = [asdict(finding) for finding in self.findings]
        return {"ok": self.ok, **self.about, "checks": findings, "settings": self.settings}

    def as_line(self) -> str:
        """For a class set: only what is wrong, the worst first."""
        wrong = sorted(
            (each for each in self.findings if each.verdict != "ok"), key=lambda each: each.verdict
        )
        words = [f"{self.about['robot']} is {'ok' if self.ok else 'broken'}."]
        words += [f"{each.verdict.upper()} {each.check}: {each.detail}." for each in wrong]
        if self.settings and not self.settings["calibrated"]:
            words.append("Not calibrated yet.")
        return printable(" ".join(words).encode(errors="replace"))

    def as_text(self) -> str:
        lines = [f"{name + ':':13}{value}" for name, value in self.about.items()]
        lines.append("")
        for finding in self.findings:
            verdict = "ok" if finding.verdict == "ok" else finding.verdict.upper()
            lines.append(f"{verdict:9}{finding.check:13} {finding.detail}")
            if finding.fix:
                lines.append(f"{'':23}Fix: {finding.fix}")
        broken = [finding.check for finding in self.findings if finding.verdict == "broken"]
        lines += ["", f"Broken: {', '.join(broken)}." if broken else "Nothing is broken."]
        return "\n".join(printable(line.encode(errors="replace")) for line in lines)
