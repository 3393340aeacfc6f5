"""Dictionaries, sorting, regular expressions, JSON and long integers."""
import json
import random
import re

chance = random.Random(1)
total = 0
for _ in range(4):
    rows = [{"id": i, "name": f"name{chance.randrange(30000)}", "score": chance.random()} for i in range(20000)]
    text = json.dumps(sorted(rows, key=lambda row: str(row["name"])))
    total += len(json.loads(text)) + len(re.findall(r"name\d+7", text)) + len(str(7 ** 4000))
print(total)
