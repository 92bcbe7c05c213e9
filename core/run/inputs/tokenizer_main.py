"""Turns text into tokens for Fuselens in a user's own Python: tokenizer_main.py TOKENIZER.json.

Its standard input is a socket. Each message on it is JSON, after its length in 8 bytes. A request lists a method of
`Tokenizer` and its arguments, and the answer has a `result` or an `error`. This works from Python 3.8 on, with
tokenizers before and after 1.0. Without that package it ends at once.
"""

from __future__ import annotations

import json
import os
import struct
import sys
from typing import Any

import tokenizers


class Tokenizer:
    def __init__(self, path: str) -> None:
        self._path = path
        self._settings: dict[str, Any] = {}
        self._by_limit: dict[int, Any] = {}

    def start(self) -> None:
        """Shows that this Python has the package."""

    def load(self) -> tuple[int, int | None]:
        """Gives the length at which the file cuts texts short, or 0, and the id that it pads with."""
        with open(self._path, encoding="utf-8-sig") as file:
            self._settings = json.load(file)
        self._with_limit(0)
        truncation, padding = (self._settings.get(key) or {} for key in ("truncation", "padding"))
        return truncation.get("max_length", 0), padding.get("pad_id")

    def encode(self, texts: list[str], limit: int) -> list[list[int]]:
        return [[int(one) for one in self._with_limit(limit).encode(text).ids] for text in texts]

    def decode(self, ids: list[int]) -> str:
        return str(self._with_limit(0).decode(ids, skip_special_tokens=False))

    def tokens(self, ids: list[int]) -> list[str]:
        return [self._with_limit(0).id_to_token(one) or "" for one in ids]

    def _with_limit(self, limit: int) -> Any:
        """The settings are changed as JSON, since the methods for that differ between releases."""
        if limit not in self._by_limit:
            cut = {"direction": "Right", "max_length": limit, "strategy": "LongestFirst", "stride": 0}
            changed = {**self._settings, "padding": None, "truncation": cut if limit else None}
            tokenizer = tokenizers.Tokenizer.from_str(json.dumps(changed))
            self._by_limit[limit] = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        return self._by_limit[limit]


def serve(tokenizer: Tokenizer) -> None:
    with os.fdopen(0, "rb") as requests, os.fdopen(os.dup(0), "wb") as answers:
        while header := requests.read(8):
            method, *arguments = json.loads(requests.read(struct.unpack("=q", header)[0]))
            try:
                answer = {"result": getattr(tokenizer, method)(*arguments)}
            except Exception as failure:  # noqa: BLE001  # whatever the package raises is its answer
                answer = {"error": str(failure)}
            message = json.dumps(answer).encode()
            answers.write(struct.pack("=q", len(message)) + message)
            answers.flush()


if __name__ == "__main__":
    serve(Tokenizer(sys.argv[1]))
