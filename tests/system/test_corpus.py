"""Real packages gate every change to a heuristic, through their recorded inventories."""

import subprocess
import sys

from support import ROOT, Case


class Corpus(Case):
    def replay(self, *options):
        command = [sys.executable, "-B", ROOT / "scripts/corpus", "--replay", *options]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.assertGreater(ran.stdout.count("ok "), 20)

    def test_corpus(self):
        self.replay()

    def test_sweep(self):
        self.replay("--sweep")
