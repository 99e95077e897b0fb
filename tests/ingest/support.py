import gzip

from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.ingest.run import ingest
from slatehouse.lake.tables import TABLES
from slatehouse.project import Project

SHOWN = "user_id,item_id,shown_at,clicked"


class Folder:
    """A project whose inputs are the subfolders named after them."""

    def __init__(self, root):
        self.root = root
        self.settings = {}

    def write(self, name, *lines):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = "".join(f"{line}\n" for line in lines).encode()
        path.write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return path

    @property
    def project(self):
        inputs = ("impressions", "events", "items", "users")
        paths = {f"{name}.path": name for name in inputs if (self.root / name).exists()}
        return Project(self.root, with_overrides(Settings(), paths | self.settings))

    def ingest(self):
        return ingest(self.project)

    def rows(self, table, columns="*"):
        lake = self.project.lake
        database = lake.connect()
        database.mount(TABLES[table], lake.files(TABLES[table]))
        return database.execute(f"select {columns} from {table} order by all").fetchall()

    def values(self, table, column):
        return [value for (value,) in self.rows(table, column)]
