"""The one exception that means "the user's input is wrong", as opposed to a fault of ours."""


class InputError(Exception):
    def __init__(self, message: str, line: int | None = None, path: str | None = None) -> None:
        super().__init__(message, line, path)
        self.message = message
        self.line = line
        self.path = path

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part is not None)
        return f"{place}: {self.message}" if place else self.message

    def in_file(self, path: str) -> "InputError":
        return InputError(self.message, self.line, self.path or path)
