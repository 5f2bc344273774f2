"""Only parses a JSON file, or each in a folder."""

import json
import os
import sys


def load(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        if path.endswith(".jsonl"):
            for line in file:
                json.loads(line)
        else:
            json.load(file)


target: str = sys.argv[1]
for name in [entry.path for entry in os.scandir(target)] if os.path.isdir(target) else [target]:
    load(name)
