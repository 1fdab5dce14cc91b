"""The last step of a fix on a cluster, for shards on a disk. It needs no cluster."""

from dsvalidate.distributed._staging import Output, Staging
from dsvalidate.distributed._store import Store
from support import CliTest


class LocalShards(CliTest):
    def publish(self, file, target, fixed=None):
        store = Store({})
        staging, source = Staging(store), str(file)
        if fixed:
            staged = staging.place_for(source, str(self.dir))
            staged.fill(store, str(self.write("scratch", fixed)))
            source = staged.name
        staging.publish([Output(str(file), store.info(str(file)), source, str(target), str(self.dir))])
        staging.discard()

    def test_an_unchanged_shard_in_a_copy_is_its_own_and_as_private(self):
        shard, copy = self.write("s-0", "old"), self.dir / "s.fixed/s-0"
        shard.chmod(0o640)
        self.publish(shard, copy)
        self.assertEqual((copy.read_text(), copy.stat().st_mode & 0o777), ("old", 0o640))
        copy.write_text("new")
        self.assertEqual(shard.read_text(), "old")

    def test_in_place_follows_a_link_unless_it_leads_into_a_store(self):
        for mode, expected in ((0o644, "new"), (0o444, "old")):
            target, link = self.write(f"away/{mode}", "old"), self.dir / f"s-{mode}"
            target.chmod(mode)
            link.symlink_to(target)
            self.publish(link, link, "new")
            self.assertEqual((link.read_text(), target.read_text()), ("new", expected))
