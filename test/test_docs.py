"""The docs against the product. Run this file to write docs/schema.md again from sql/."""
import re
import sys
import tempfile
from pathlib import Path

from support import DATA, TEST, Case, rows, tpimport, views

DOCS = TEST.parent / "docs"
GENERATED = "<!-- The rest is written by test/test_docs.py from the comments in sql/. -->\n"
EXAMPLE = re.compile(r"```sql\n(.*?)```\n\n```\n(.*?)```", re.S)


def documented(db, view):
    """The view's summary and its columns, from the comments that SQLite keeps."""
    sql = rows(db, "SELECT sql FROM sqlite_schema WHERE name = ?", view)[0][0].partition("\n) AS")[0]
    return re.search(r"^  -- (.*)", sql, re.M)[1], re.findall(r"^  (\w+),? +-- (.+)", sql, re.M)


def schema_page(db):
    page = (DOCS / "schema.md").read_text().partition(GENERATED)[0] + GENERATED
    for view in views(db):
        summary, columns = documented(db, view)
        page += f"\n### {view}\n\n{summary}\n\n| Column | Meaning |\n|---|---|\n"
        page += "".join(f"| `{name}` | {meaning} |\n" for name, meaning in columns)
    return page


class Docs(Case):
    def setUp(self):
        super().setUp()
        self.imported(DATA / "demo.dat", "--inodes", DATA / "demo-inodes.txt")

    def test_every_column_is_documented_in_the_database(self):
        for view in views(self.out):
            self.assertEqual([name for name, _ in documented(self.out, view)[1]],
                             [name for name, in rows(self.out, "SELECT name FROM pragma_table_info(?)", view)])
        self.assertFalse(rows(self.out, "SELECT name FROM sqlite_schema WHERE type != 'view' AND name NOT GLOB '_*'"))

    def test_the_schema_page_is_current(self):
        self.assertEqual((DOCS / "schema.md").read_text(), schema_page(self.out))

    def test_the_cookbook_prints_what_it_shows(self):
        page = (DOCS / "cookbook.md").read_text()
        examples = EXAMPLE.findall(page)
        self.assertEqual(len(examples), page.count("```sql"))
        for sql, shown in examples:
            self.assertEqual(self.output("query", self.out, sql), shown)

    def test_the_readme_shows_a_real_answer(self):
        shown = re.search(r"```\n(I/O wait: .*?)```", (TEST.parent / "README.md").read_text(), re.S)[1]
        self.assertIn(shown, self.output("report", self.out))

    def test_every_counter_and_link_leads_somewhere(self):
        page = (DOCS / "reliability.md").read_text()
        for name, in rows(self.out, "SELECT name FROM stats WHERE severity != 'info'"):
            self.assertIn(f"`{name}`", page)
        for path in [TEST.parent / "README.md", *DOCS.glob("*.md")]:
            for target in re.findall(r"\]\(([^)#]+)", path.read_text()):
                self.assertTrue((path.parent / target).exists(), f"{path.name}: {target}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "demo.db")
        status = tpimport(DATA / "demo.dat", database).returncode
        (DOCS / "schema.md").write_text(schema_page(database))
        sys.exit(status)
