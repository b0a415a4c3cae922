"""The examples in docs/postgres.md."""

import re

from postgres_server import Session
from program import ROOT


def test_the_page_leads_to_a_skipped_query(db: Session) -> None:
    page = (ROOT / "docs/postgres.md").read_text()
    db.run("DROP EXTENSION skipstone")
    statements = [sql for example in re.findall(r"```sql\n(.*?)```", page, re.S) for sql in example.split(";\n")[:-1]]
    for sql in statements:
        assert db.run(sql) or not sql.lstrip().startswith(("SELECT", "EXPLAIN")), sql
        if sql.startswith("EXPLAIN"):
            assert db.heap_blocks(sql.removeprefix("EXPLAIN ANALYZE")) < 500
    assert all(notice in page for notice in db.notices if "would fit" in notice) and "would fit" in str(db.notices)
