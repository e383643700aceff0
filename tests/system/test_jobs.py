"""Jobs in a root with this machine's real Python. Each command is also run there, to prove its fate."""

import functools
import json
import os
import py_compile
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path

from support import Blobs, Case, library, needs, ops, package, run
from test_disks import Partition, make_file_system
from test_locks import LockCase, wheel
from test_workloads import WorkloadCase, container, pod

SITE = "usr/lib/python3/dist-packages/"
PYTHON = Path(sys.executable).resolve()
STANDARD = Path(sysconfig.get_path("stdlib"))
SHARED = tempfile.TemporaryDirectory()


@functools.cache
def system():
    top = Path(SHARED.name)
    top.chmod(0o755)
    ignored = shutil.ignore_patterns(
        "__pycache__", "test", "config-*", "sitecustomize.py", "*-packages"
    )
    shutil.copytree(
        STANDARD, top / STANDARD.relative_to("/"), ignore=ignored, ignore_dangling_symlinks=True
    )
    programs = [PYTHON, "/bin/sh", "/usr/bin/env"]
    libraries = re.findall(
        r"(/\S+) \(0x", run("ldd", *programs, *STANDARD.glob("lib-dynload/*.so"), text=True)
    )
    for path in map(Path, {*programs, *libraries, "/etc/os-release"}):
        (top / path.parent.relative_to("/")).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, top / path.relative_to("/"))
    (top / "usr/bin/python3").symlink_to(PYTHON)
    (top / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\napp:x:1000:1000::/app:/bin/sh\n")
    return top


def installed(name, files, requires=()):
    files = package(name, "1.0", files, SITE)
    files[f"{SITE}{name}-1.0.dist-info/METADATA"] += "".join(
        f"Requires-Dist: {one}\n" for one in requires
    ).encode()
    return files


def gpu_package(name, code, source="", requires=()):
    return installed(
        name, {f"{name}/__init__.py": source, f"{name}/libkernels.so": library(code)}, requires
    )


@unittest.skipIf(os.getuid() != 0, "chroot needs root")
class JobCase(Case):
    def make(self, main, files=(), gone=(), modes=()):
        root = self.dir / "root"
        shutil.rmtree(root, ignore_errors=True)
        run("cp", "-al", system(), root)
        self.write(
            "root",
            {"app/main.py": "import fits\n" + main} | gpu_package("fits", "sm_80") | dict(files),
        )
        for pattern in gone:
            for path in root.glob(pattern):
                path.unlink()
        for path, mode in (
            {name: 0o755 for name in files if name.endswith(".sh")} | dict(modes)
        ).items():
            (root / path).chmod(mode)

    def check(self, command="python3 main.py", user="0"):
        """Gives whether the command really ran, and the report."""
        start = [
            "chroot",
            f"--userspec={user}:{user}",
            self.dir / "root",
            "/usr/bin/env",
            "-iC/app",
        ]
        real = subprocess.run(
            [*start, "PATH=/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE=1", "sh", "-c", command],
            capture_output=True,
            check=False,
        )
        self.arguments = [
            "--root=root",
            f"--command={command}",
            "--workdir=/app",
            f"--user={user}",
            "--env=PATH=/usr/bin:/bin",
        ]
        return real.returncode == 0, self.report(*self.arguments, "--target=a100")

    def runs(self, main, command="python3 main.py", user="0", **parts):
        self.make(main, **parts)
        ran, report = self.check(command, user)
        self.assertEqual(
            (ran, report["verdict"]), (True, "pass"), (main, report["targets"][0]["findings"])
        )
        return report

    def dies(self, rule, culprit, main, command="python3 main.py", user="0", on_gpu=False, **parts):
        self.make(main, **parts)
        ran, report = self.check(command, user)
        errors = [one for one in report["targets"][0]["findings"] if one["severity"] == "error"]
        self.assertEqual(
            (ran, [one["rule"] for one in errors]), (on_gpu, [rule]), (main, command, errors)
        )
        self.assertIn(culprit, errors[0]["message"])
        self.plan = json.dumps(report["sources"][0]["plan"])
        return errors[0]


class Imports(JobCase):
    def test_what_is_certain(self):
        for main in [
            "import absent",
            "import sys\nif sys.platform == 'linux' and sys.version_info >= (3, 8):\n  import absent",
            "def main():\n  import absent\nif __name__ == '__main__':\n  main()",
            "try:\n  import absent\nexcept ImportError as error:\n  raise SystemExit(error)",
            "try:\n  import other\nexcept ImportError:\n  import absent",
            "from importlib.util import find_spec\ndef has(name):\n  return find_spec(name) is not None\nif has('fits'):\n  import absent",
            "import importlib\nimportlib.import_module('absent')",
        ]:
            self.dies("import-fails", "absent", main)

    def test_what_is_not(self):
        for main in [
            "try:\n  import absent\nexcept ImportError:\n  pass",
            "import contextlib\nwith contextlib.suppress(Exception):\n  import absent",
            "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  import absent",
            "def unused():\n  import absent",
            "import time\ndef f():\n  if time.time():\n    return\n  import absent\nf()",
            "import sys, time\nif time.time():\n  sys.exit(0)\nimport absent",
            "ON = True\ndef off():\n  global ON\n  ON = False\n[off() for _ in 'a']\nif ON:\n  import absent",
            "import sys, types\nsys.modules['made'] = types.ModuleType('made')\nimport made",
            "import importlib.util\nif importlib.util.find_spec('absent'):\n  import absent",
        ]:
            self.runs(main)

    def test_a_handler_for_absence_catches_no_other_fault(self):
        main = "try:\n  import lib\n  HAS_LIB = True\nexcept ModuleNotFoundError:\n  pass\n"
        self.runs(main)
        lacking = installed("lib", {"lib.py": "import ctypes, absent"})
        self.runs(main, files=lacking)
        self.dies("import-fails", "absent", main + "import lib", files=lacking)
        broken = installed("lib", {"lib.py": "from fits import absent"})
        self.dies("import-fails", "absent", main, files=broken)
        self.runs(main.replace("ModuleNotFound", "Import"), files=broken)
        native = installed("lib", {"lib.py": "import ctypes"})
        self.dies("missing-library", "libffi", main, files=native, gone=["**/libffi.so*"])

    def test_a_handler_for_absence_misses_one_that_is_raised_as_another_error(self):
        main = "try:\n  import lib\nexcept ModuleNotFoundError:\n  pass\n"

        def library_that(handles):
            source = f"try:\n  import absent\nexcept ImportError as error:\n  {handles}\nimport too"
            return installed("lib", {"lib.py": source})

        for error in ("ImportError", "RuntimeError"):
            files = library_that(f"raise {error}('install it') from error")
            self.dies("import-fails", "absent", main, files=files)
        for handles in ("raise", "raise error", "raise ModuleNotFoundError('install it')"):
            self.runs(main, files=library_that(handles))

    def test_the_chain_and_the_requirement_to_install(self):
        files = installed(
            "model",
            {"model/__init__.py": "\nfrom . import io", "model/io.py": "import yaml"},
            ["PyYAML>=6"],
        )
        finding = self.dies("import-fails", "model 1.0 imports yaml", "import model", files=files)
        self.assertEqual(finding["via"], ["main.py:2", "model/__init__.py:2", "model/io.py:1"])
        self.assertIn("PyYAML>=6", self.plan)
        shared = installed(
            "wire", {"wire.py": "import google.protobuf.message"}, ["google-pasta", "protobuf>=3"]
        )
        self.dies("import-fails", "wire 1.0 imports google", "import wire", files=shared)
        self.assertIn("protobuf>=3", self.plan)
        self.dies(
            "import-fails",
            "is missing the module model.io",
            "import model",
            files=files,
            gone=[SITE + "model/io.py"],
        )

    def test_names(self):
        hub = installed(
            "hub", {"hub.py": "from inner import *\nif 0: new = 1", "inner.py": "a, *b = 1, 2"}
        )
        self.dies("import-fails", "old", "from hub import old", files=hub)
        self.runs("from hub import a, b", files=hub)
        self.runs(
            "from hub import any",
            files=installed("hub", {"hub.py": "def __getattr__(name): return 1"}),
        )

    def test_an_attribute_that_a_library_takes_from_another(self):
        user = installed("user", {"user.py": "import hub\n@hub.script\ndef f(): pass"})
        self.dies(
            "import-fails",
            "script",
            "import user",
            files=user | installed("hub", {"hub.py": "other = 1"}),
        )
        self.runs(
            "import user", files=user | installed("hub", {"hub.py": "globals()['script'] = print"})
        )

    def test_a_package_that_lost_its_init_has_no_attributes(self):
        sources = {"hub/__init__.py": "size = 1", "hub/__init__.pyi": "", "hub/part.py": ""}
        files = installed("hub", sources) | installed("user", {"user.py": "import hub\nhub.size"})
        lost = {"files": files, "gone": [SITE + "hub/__init__.py"]}
        for main in ("import user", "import hub\nprint(hub.size)"):
            self.dies("import-fails", "hub 1.0 is missing the module hub.__init__", main, **lost)
        self.assertIn("hub==1.0", self.plan)
        self.runs("import hub.part\nprint(hub.part, hub.__path__)", **lost)
        name_space = installed("hub", {"hub/part.py": "import hub\nvars(hub)['size'] = 1"})
        self.runs("import hub.part\nprint(hub.size)", files=name_space)

    def test_no_package_supplies_a_module_that_python_was_built_without(self):
        source = "import sys\nsys.modules['alias'] = sys\nimport alias, mmap"
        files = installed("lib", {"lib.py": source})
        self.runs("import lib", files=files)
        self.dies("import-fails", "mmap", "import lib", files=files, gone=["**/mmap.*.so"])

    def test_a_name_that_may_be_made_is_missing_beside_an_unmet_requirement(self):
        user = installed("user", {"user.py": "from hub import new"}, ["hub>=2"])
        self.dies(
            "import-fails",
            "new",
            "import user",
            files=user | installed("hub", {"hub.py": "globals().update({})"}),
        )

    def test_a_built_in_module_comes_before_a_directory(self):
        self.runs("from sys import maxsize", files={"app/sys/kernel": ""})

    def test_a_lazy_name_leads_to_its_module(self):
        lazy = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  from .llama import Llama\ndef __getattr__(name):\n  return __import__('zoo.' + name.lower())"
        files = installed(
            "zoo", {"zoo/__init__.py": lazy, "zoo/llama.py": "import absent\nclass Llama: pass"}
        )
        self.runs("import zoo", files=files)
        self.dies("import-fails", "absent", "from zoo import Llama", files=files)

    def test_a_getattr_that_spells_a_name_out_is_followed(self):
        source = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n  from .hint import A, B\ndef __getattr__(name):\n  if name == 'A':\n    return 1\n  if name == 'B':\n    import absent"
        files = installed("zoo", {"zoo/__init__.py": source, "zoo/hint.py": "import other"})
        self.runs("from zoo import A", files=files)
        self.dies("import-fails", "absent", "from zoo import B", files=files)

    def test_a_name_that_getattr_refuses_may_be_a_submodule(self):
        source = "def __getattr__(name):\n  if name == 'A':\n    import json\n    return json\n  raise AttributeError(name)\nfrom zoo import inner"
        files = installed("zoo", {"zoo/__init__.py": source, "zoo/inner.py": ""})
        self.runs("import zoo", files=files)
        self.dies("import-fails", "absent", "import zoo, absent", files=files)

    def test_a_removed_name_is_missing_although_its_module_makes_names(self):
        source = "globals()['float128'] = 1\ndef __getattr__(name):\n  import warnings\n  raise AttributeError(name)\n"
        new = installed("numpy", {"numpy/__init__.py": source})
        self.runs("from numpy import float128", files=new)
        self.dies("import-fails", "float_", "from numpy import float_", files=new)
        old = installed("numpy", {"numpy/__init__.py": source + "float_ = 1"})
        self.runs("from numpy import float_", files=old)
        self.dies("import-fails", "Mapping", "from collections import OrderedDict, Mapping")

    def test_a_package_may_take_the_path_of_one_of_its_builds(self):
        source = "from zoo import cu12\nglobals().update(cu12.__dict__)"
        files = installed(
            "zoo", {"zoo/__init__.py": source, "zoo/cu12/__init__.py": "", "zoo/cu12/device.py": ""}
        )
        self.runs("import zoo.device", files=files)

    def test_the_distutils_of_setuptools_finds_what_setuptools_vendors(self):
        source = "import sys\nsys.path.append(__file__[:-11] + '_vendor')\nimport distutils.util"
        files = {
            "setuptools/__init__.py": source,
            "setuptools/_distutils/__init__.py": "",
            "setuptools/_distutils/util.py": "import jaraco",
            "setuptools/_vendor/jaraco.py": "",
        }
        for main in ("import setuptools", "import distutils.util"):
            self.runs(main, files=installed("setuptools", files))

    def test_lazy_loaders_names_are_in_a_stub(self):
        source = (
            "import lazy_loader\ndef __getattr__(name):\n  return __import__('zoo.' + name.lower())"
        )
        files = {
            "zoo/__init__.py": source,
            "zoo/__init__.pyi": "from .llama import Llama",
            "zoo/llama.py": "import absent",
            "lazy_loader.py": "",
        }
        self.dies("import-fails", "absent", "from zoo import Llama", files=installed("zoo", files))

    def test_modules_are_found_as_python_finds_them(self):
        finder = "MAPPING = {'edited': '/src/other'}\nimport sys, importlib.util as u\nclass F:\n  def find_spec(name, *_):\n    return u.spec_from_file_location(name, '/src/other/__init__.py') if name == 'edited' else None\nsys.meta_path.append(F)"
        files = {
            SITE + "a.pth": "/src/lib\nimport __editable___a_finder\n",
            SITE + "__editable___a_finder.py": finder,
            "src/lib/space/b.py": "",
            SITE + "space/a.py": "",
            "src/other/__init__.py": "",
        }
        report = self.runs("import space.a, space.b, edited, time", files=files)
        self.assertTrue(report["sources"][0]["job"]["followed"])
        self.dies(
            "import-fails",
            "fast",
            "import fast",
            files={SITE + "fast.cpython-36m-x86_64-linux-gnu.so": library("sm_80")},
        )

    def test_the_standard_librarys_own_modules(self):
        self.dies("missing-library", "libffi", "import ctypes", gone=["**/libffi.so*"])
        self.assertIn("apt-get install -y libffi8", self.plan)
        self.dies("import-fails", "_lzma", "import lzma", gone=["**/_lzma.*.so"])
        self.runs("import json", gone=["**/libffi.so*"])

    def test_what_cannot_be_read_makes_the_answer_less_certain(self):
        self.make(
            "import broken, a",
            files={"app/broken.py": "x = (", "app/a.py": "import b", "app/b.py": "import a"},
        )
        _, report = self.check()
        self.assertEqual(report["verdict"], "pass")
        self.assertIn("broken.py could not be read", report["sources"][0]["job"]["reason"])


class Packages(JobCase):
    def test_only_what_the_job_gets_to_counts(self):
        unfit = gpu_package("unfit", "sm_70")
        (finding,) = self.runs("", files=unfit)["targets"][0]["findings"]
        self.assertEqual(finding["reach"], "unreached")
        self.assertIn(
            "1 problem in code that it does not load",
            self.imgcheck(*self.arguments, "--target=a100").stdout,
        )
        self.imgcheck("--root=root", "--command=", "--target=a100", status=1)
        for main in (
            "import unfit",
            "def later():\n  import unfit",
            "import subprocess\nsubprocess.run",
        ):
            self.dies("no-kernel-image", "unfit", main, on_gpu=True, files=unfit)

    def test_a_requirement_counts_unless_its_failure_is_swallowed(self):
        def files(source):
            return gpu_package("unfit", "sm_70") | installed(
                "front", {"front.py": source}, ["unfit"]
            )

        self.dies(
            "no-kernel-image",
            "unfit",
            "import front",
            on_gpu=True,
            files=files("def load():\n  import unfit"),
        )
        self.make("import front", files("try:\n  import unfit\nexcept Exception:\n  pass"))
        self.assertEqual(self.check()[1]["verdict"], "warn")

    def test_the_jobs_code_names_features(self):
        files = {
            "torch/__init__.py": "compile = print",
            "torch/lib/libtorch_cuda.so": library("sm_80"),
        }
        torch = package("torch", "2.8", files, SITE)
        self.make("import torch", torch)
        findings = self.check()[1]["targets"][0]["findings"]
        self.assertEqual(
            [one["severity"] for one in findings if one["rule"] == "missing-package"], ["note"]
        )
        self.dies(
            "missing-package", "Triton", "import torch as t\nt.compile(1)", on_gpu=True, files=torch
        )


class Starting(JobCase):
    def test_what_is_not_there(self):
        self.dies("cannot-start", "/app/start.sh", "", "./start.sh")
        self.dies("cannot-start", "uvicorn", "", "uvicorn main:app")
        self.dies("cannot-start", "/app/train.py", "", "python3 train.py")
        self.dies(
            "cannot-start",
            "/bin/sh",
            "",
            "./a.sh",
            files={"app/a.sh": "#!/bin/sh\r\npython3 main.py\r\n"},
        )

    def test_modes(self):
        self.dies(
            "permission-denied",
            "a.sh",
            "",
            "./a.sh",
            files={"app/a.sh": "#!/bin/sh\n"},
            modes={"app/a.sh": 0o644},
        )
        for path in (SITE + "fits/__init__.py", SITE):
            self.dies("permission-denied", "fits", "", user="1000", modes={path: 0o700})
            self.runs("", modes={path: 0o700})

    def test_a_name_that_only_type_checkers_import_is_not_followed(self):
        lazy = b"""
import typing
if typing.TYPE_CHECKING:
    from ._checkers import PRNGKeyArray
def __getattr__(name):
    if name == "PRNGKeyArray":
        import json
        return json
"""
        files = installed("lazy", {"lazy/__init__.py": lazy, "lazy/_checkers.py": b"import absent"})
        self.runs("from lazy import PRNGKeyArray", files=files)

    def test_a_closed_subpackage_stops_only_a_job_that_takes_something_from_it(self):
        parts = {
            "lib/__init__.py": "from . import extra, later",
            "lib/extra/__init__.py": "from .inner import name",
            "lib/extra/inner.py": "name = 1",
            "lib/later.py": "",
            "lib/user.py": "from .extra import name",
        }
        files, closed = installed("lib", parts), {SITE + "lib/extra": 0o700}
        self.make("import lib", files=files, modes=closed)
        ran, report = self.check(user="1000")
        self.assertEqual((ran, report["verdict"]), (True, "warn"))
        self.assertNotIn("lib.extra.inner", json.dumps(report))
        for main in ("import lib.user", "import lib.extra.inner", "import lib\nlib.extra.name"):
            self.dies("permission-denied", "extra", main, user="1000", files=files, modes=closed)
        closed[SITE + "lib/later.py"] = 0o600
        self.dies(
            "permission-denied", "later", "import lib", user="1000", files=files, modes=closed
        )

    def test_an_archive_keeps_the_mode_of_a_directory(self):
        self.make("fits.__file__.lower()", modes={SITE + "fits": 0o700})
        self.assertFalse(self.check(user="1000")[0])
        run("tar", "-cf", self.dir / "root.tar", "-C", self.dir / "root", ".")
        report = self.report("root.tar", *self.arguments[1:], "--target=a100", status=1)
        self.assertEqual(report["targets"][0]["findings"][0]["rule"], "permission-denied")

    @needs("mksquashfs", "mke2fs", "mkfs.xfs")
    def test_disks_and_squashfs_keep_modes_and_owners(self):
        for owner, status in ((0, 1), (1000, 0)):
            self.make("fits.__file__.lower()", modes={SITE + "fits": 0o700})
            os.chown(self.dir / "root" / SITE / "fits", owner, 0)
            self.assertEqual(self.check(user="1000")[0], status == 0)
            run("mksquashfs", "root", "squashed", "-noappend", "-noD", cwd=self.dir)
            for kind in ("ext4", "xfs"):
                make_file_system(self.dir / kind, Partition(self.dir / "root", kind, 300, "root"))
            for source in ("squashed", "ext4", "xfs"):
                ran = self.imgcheck(source, *self.arguments[1:], "--target=a100", status=status)
                self.assertEqual("permission-denied" in ran.stdout, status == 1)

    def test_a_closed_package_stops_even_an_optional_import(self):
        main = "import wrapper\n"
        files = (
            package("inner", "1", {"inner/__init__.py": b""}, SITE)
            | package(
                "wrapper",
                "1",
                {"wrapper/__init__.py": b"try: import inner\nexcept ImportError: pass"},
                SITE,
            )
            | {
                SITE
                + "wrapper-1.dist-info/METADATA": "Name: wrapper\nVersion: 1\nRequires-Dist: inner\n"
            }
        )
        self.runs(main, user="1000", files=files)
        closed = {SITE + "inner/__init__.py": 0o600}
        self.dies("permission-denied", "inner", main, user="1000", files=files, modes=closed)
        self.make(main, files=files, modes={SITE + "inner": 0o700})
        ran, report = self.check(user="1000")
        self.assertEqual((ran, report["verdict"]), (True, "warn"))

    @needs("dash")
    def test_dash_has_no_source(self):
        files = {"app/settings": "A=1", "bin/dash": Path(shutil.which("dash")).read_bytes()}
        parts = {"files": files, "modes": {"bin/dash": 0o755}}
        self.runs("", "dash -c '. ./settings && python3 main.py'", **parts)
        self.dies("cannot-start", "source", "", "dash -c 'source ./settings && true'", **parts)

    def test_smoke_imports_as_the_jobs_user(self):
        self.dir.chmod(0o755)
        closed = self.dir / self.write("closed", "")
        closed.chmod(0o600)
        files = {"reader/__init__.py": f"open('{closed}')".encode()}
        site = "lib/python3/site-packages/"
        self.write(
            "venv",
            package("reader", "1", files, site)
            | package("fits", "1", {"fits/a.so": library("sm_80")}, site),
        )
        self.write("main.py", "import reader")
        self.env["PYTHONPATH"] = str(self.dir / "venv" / site)
        check = [
            "--libs=venv",
            "--smoke",
            f"--command=/usr/bin/python3 {self.dir}/main.py",
            "--target=a100",
        ]
        self.imgcheck(*check, "--user=0", status=0)
        self.assertIn("PermissionError", self.imgcheck(*check, "--user=1000", status=1).stdout)

    def test_readable_bytecode_stands_in_for_a_closed_source_file(self):
        self.make("", modes={SITE + "fits/__init__.py": 0o600})
        source = self.dir / "root" / SITE / "fits/__init__.py"
        Path(py_compile.compile(source)).chmod(0o644)
        ran, report = self.check(user="1000")
        self.assertEqual((ran, report["verdict"]), (True, "pass"))

    def test_a_library_that_the_user_may_not_read(self):
        library_name = next(system().rglob("libffi.so*")).relative_to(system())
        self.dies(
            "missing-library",
            "deny the job's user access",
            "import ctypes",
            user="1000",
            modes={library_name: 0o600},
        )
        (system() / library_name).chmod(0o644)

    def test_scripts_and_launchers(self):
        server = "#!/usr/bin/python3\nimport sys\ngetattr(sys, 'path').append('.')\n__import__(sys.argv[-1].split(':')[0])"
        files = {
            "app/a.sh": '#!/bin/sh\nset -e\ncd /app\nif [ -f main.py ]; then export PYTHONPATH=/src; fi\nexec "$@"\n',
            "src/helper.py": "import absent",
            "usr/bin/uvicorn": server,
        }
        for command in (
            "python3 -u main.py",
            "env A=b python3 -m main",
            "sh -c 'python3 main.py'",
            "uvicorn --host 0.0.0.0:80 main:app",
        ):
            self.dies(
                "import-fails",
                "absent",
                "import helper",
                "./a.sh " + command,
                files=files,
                modes={"usr/bin/uvicorn": 0o755},
            )

    def test_absence_is_no_error_where_files_may_arrive(self):
        self.make(
            "import absent", {"usr/bin/pip": "#!/usr/bin/python3"}, modes={"usr/bin/pip": 0o755}
        )
        for command in (
            "pip install absent && python3 main.py",
            "python3 /volume/main.py",
            "$(cat a) main.py",
        ):
            report = self.check(command)[1]
            self.assertEqual(
                (report["verdict"], report["sources"][0]["job"]["followed"]),
                ("pass", False),
                command,
            )


class Sources(JobCase):
    def test_an_image_and_its_inventory_give_what_the_directory_does(self):
        script = "#!/bin/sh\n# start\nset -e\n. /app/env.sh\nexec python3 -m main\n"
        files = {
            "app/a.sh": script,
            "app/env.sh": "export PYTHONPATH=/src\n",
            "src/helper.py": "import ctypes, absent",
        }
        self.make(
            "import helper",
            files | gpu_package("unfit", "sm_70"),
            gone=["**/libffi.so*"],
            modes={"src/helper.py": 0o600},
        )

        def findings(report):
            return [
                (one["rule"], one["severity"], one["via"])
                for one in report["targets"][0]["findings"]
            ]

        wanted = findings(self.check("./a.sh", "1000")[1])
        self.assertEqual(
            [rule for rule, severity, _ in wanted if severity == "error"],
            ["permission-denied", "import-fails", "missing-library"],
        )
        blobs = Blobs()
        image = blobs.image(
            run("tar", "-cC", self.dir / "root", "."),
            Cmd=["./a.sh"],
            WorkingDir="/app",
            User="app",
            compress=bytes,
        )
        self.write("image", blobs.layout(image))
        self.imgcheck("scan", "image", "-o", "saved.json", status=0)
        for source in ("image", "saved.json"):
            self.assertEqual(findings(self.report(source, "--target=a100")), wanted)
        self.assertIn(
            "job: python -m main, from the image's CMD, as user app",
            self.imgcheck("image", "--target=a100").stdout,
        )
        self.assertFalse(any(one["runs"] for one in self.report("requires", "image")["support"]))
        self.refused("pass them to imgcheck scan", "saved.json", "--command=a", "--target=a100")


class Guard(Case):
    """The guard skips the packages that its job cannot reach, and -v reads them all."""

    def statuses(self, main, files):
        shutil.rmtree(self.dir / "env", ignore_errors=True)
        run(sys.executable, "-m", "venv", "--without-pip", self.dir / "env")
        (site,) = self.dir.glob("env/lib/python*/site-packages")
        files = files | gpu_package("torch", "sm_80")
        self.write(site, {name.removeprefix(SITE): bytes_ for name, bytes_ in files.items()})
        self.write("main.py", "import torch\n" + main)
        job = ["--target=a100", "--", self.dir / "env/bin/python", "main.py"]
        return [self.imgcheck(*options, *job).returncode for options in ([], ["-v"])]

    def test_it_decides_as_a_full_check_does(self):
        unfit = gpu_package("unfit", "sm_70")
        add_on = gpu_package("unfit", "sm_70", requires=["torch"])
        front = installed("front", {"front.py": "def load():\n  import unfit"}, ["torch"])
        requirer = installed("front", {"front.py": ""}, ["unfit"])
        cublas = installed("nvidia_cublas", {"nvidia/cu12/lib/libcublas.so.12": library("sm_70")})
        calls_cublas = installed(
            "solver",
            {"solver/__init__.py": "", "solver/libops.so": library("sm_80", "libcublas.so.12")},
            ["nvidia-cublas"],
        )
        for main, files, status in (
            ("", cublas | calls_cublas, 0),
            ("import solver", cublas | calls_cublas, 1),
            ("", unfit, 0),
            ("", add_on, 0),
            ("def later():\n  import unfit", unfit, 1),
            ("import subprocess\nsubprocess.run", unfit, 1),
            ("import front", requirer | unfit, 1),
            ("import front", front | add_on, 1),
        ):
            self.assertEqual(self.statuses(main, files), [status, status], main)


class Placeholders(Case):
    def test_they_are_no_job(self):
        for command in (
            "bash",
            "sleep infinity",
            "python3 -c pass",
            "serve --help",
            "sh -c 'tail -f /dev/null'",
        ):
            image = self.image(ops("sm_80"), Cmd=shlex.split(command))
            self.assertIn("job: unknown", self.imgcheck(image, "--target=a100", status=0).stdout)


class Locks(LockCase):
    def test_a_lock_can_lack_an_import(self):
        files = {"myops/__init__.py": "import json, absent", "myops/libops.so": library("sm_80")}
        lock = self.pylock(wheel("myops", "1.0", files))
        self.assertEqual(
            self.problems(lock, "--command=python -c 'import myops'"),
            ["import-fails myops/__init__.py"],
        )

    def test_the_jobs_own_code_is_read_from_this_machine(self):
        lock = self.pylock(wheel("myops", "1.0", {"myops/libops.so": library("sm_80")}))
        self.write("app", {"main.py": "import myops, helper", "helper.py": "import json"})
        job = ["--command=python main.py", "--workdir=app"]
        self.assertEqual(self.problems(lock, *job), [])
        self.write("app", {"helper.py": "import absent", "run.sh": "#!/bin/sh"})
        self.assertEqual(self.problems(lock, *job), ["import-fails /project!/helper.py"])
        (self.dir / "app/run.sh").chmod(0o755)
        self.assertEqual(self.problems(lock, "--command=./run.sh", "--workdir=app"), [])

    def test_the_base_image_must_provide_what_a_named_feature_links(self):
        provider = "onnxruntime/capi/libonnxruntime_providers_"
        files = {
            provider + "cuda.so": library("sm_80"),
            provider + "tensorrt.so": library("", "libnvinfer.so.10"),
        }
        lock = self.pylock(wheel("onnxruntime_gpu", "1.18.0", files))
        for uses in ([], ["--uses=onnxruntime.tensorrt"]):
            (source,) = self.report(lock, "--target=a100", *uses)["sources"]
            self.assertEqual("libnvinfer.so.10" in source["needs_from_outside"], bool(uses))


class Venvs(Case):
    def test_a_wheels_directory_of_libraries_is_not_its_module(self):
        files = {"ops/__init__.py": b"", "ops_gpu.libs/libops.so": library("sm_80")}
        self.write("site", package("ops_gpu", "1.0", files, ""))
        self.imgcheck("site", "--target=a100", status=0)

    def test_the_job_starts_here_with_the_venvs_python(self):
        run(sys.executable, "-m", "venv", "--without-pip", self.dir / "venv")
        site = f"venv/lib/{STANDARD.name}/site-packages"
        self.write(site, package("myops", "1.0", {"myops/libops.so": library("sm_80")}, ""))
        for source, status in (("import myops", 0), ("import myops, absent", 1)):
            self.write("main.py", source)
            self.imgcheck("venv", "--command=python main.py", "--target=a100", status=status)


class Pods(WorkloadCase):
    def test_a_pods_command_is_the_job_and_a_mount_may_supply_it(self):
        self.nodes = self.nodes[1:2]
        self.assertEqual(self.verdicts(pod(container(command=["/opt/serve"]))), {"a100": "fail"})
        mounted = container(command=["/opt/serve"], volumeMounts=[{"mountPath": "/opt"}])
        self.assertEqual(self.verdicts(pod(mounted)), {"a100": "pass"})

    def test_uses_holds_for_the_workloads_that_have_the_feature(self):
        self.assertEqual(self.verdicts(pod(), more=["--uses=torch"])["a100"], "pass")
