"""The records of one request that could not be read."""

from dataclasses import dataclass


@dataclass
class Rejections:
    """Only a count and the first message are kept: a small request can hold millions of bad records."""

    count: int = 0
    first_message: str = ""

    def add(self, message: str) -> None:
        if not self.count:
            self.first_message = message
        self.count += 1
