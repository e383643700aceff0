"""What a job asks of the machine: number types, GPUs, memory for its model, and the pod's settings."""

import json
import os
import struct

from support import Case, Link, library, package
from test_jobs import SITE, JobCase, installed

GIB = 1 << 30
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"


def safetensors(tensors):
    """Gives the header for names with their types and bytes, and the size of the whole file."""
    table, end = {"__metadata__": {"format": "pt"}}, 0
    for name, (kind, size) in tensors.items():
        table[name] = {"dtype": kind, "shape": [1], "data_offsets": [end, end := end + size]}
    header = json.dumps(table).encode()
    return struct.pack("<Q", len(header)) + header, 8 + len(header) + end


def gguf(elements):
    def string(text):
        return struct.pack("<Q", len(text)) + text

    words = string(b"words") + struct.pack("<IIQ", 9, 8, 2) + string(b"a") + string(b"b")
    return (
        b"GGUF"
        + struct.pack("<IQQ", 3, 1, 1)
        + words
        + string(b"t")
        + struct.pack("<IQIQ", 1, elements, 8, 0)
    )


class DemandCase(JobCase):
    def install(self, main="", vllm="0.10.2", files=()):
        packages = package("vllm", vllm, {"vllm/__init__.py": "class LLM: pass"}, SITE)
        packages |= package(
            "transformers", "4.46.3", {"transformers.py": "class AutoModelForCausalLM: pass"}, SITE
        )
        packages |= package("torch", "2.8.0", {"torch/__init__.py": ""}, SITE)
        program = {
            f"usr/bin/{name}": "#!/usr/bin/python3\nimport fits\n" for name in ("vllm", "torchrun")
        }
        self.make(main, packages | program | dict(files), modes=dict.fromkeys(program, 0o755))

    def model(self, tensors, directory="root/m", name="model.safetensors", **configuration):
        header, size = safetensors(tensors)
        self.write(directory, {name: header, "config.json": json.dumps(configuration)})
        os.truncate(self.dir / directory / name, size)

    def found(self, command, target, *more):
        self.last = self.report(
            "--root=root", f"--command={command}", "--workdir=/app", f"--target={target}", *more
        )
        return self.of_demands(self.last)

    def of_demands(self, report):
        rules = ("setting-", "too-few", "model-", "no-visible", "small-shared", "no-cache")
        found = [
            one
            for one in report["targets"][0]["findings"]
            if one["rule"].startswith(rules) and one["severity"] != "note"
        ]
        self.help = " ".join(one["help"] for one in found)
        return [one["rule"] for one in found]


class Settings(DemandCase):
    def test_an_argument_that_the_gpu_cannot_serve(self):
        self.install()
        self.assertEqual(
            self.found("vllm serve x --dtype bfloat16 --api-key hunter", "t4"),
            ["setting-unsupported"],
        )
        self.assertEqual(self.help, "use --dtype half instead")
        self.assertNotIn("hunter", json.dumps(self.last))
        self.assertEqual(self.found("vllm serve x --dtype=bfloat16", "a100"), [])
        self.assertEqual(self.found("vllm serve x --dtype auto", "t4"), [])

    def test_each_release_has_its_own_limits(self):
        for version, wanted in (("0.13.0", ["setting-unsupported"]), ("0.14.0", [])):
            self.install(vllm=version)
            self.model({"w": ("F8_E4M3", 8)}, quantization_config={"quant_method": "fp8"})
            self.assertEqual(self.found("vllm serve x -q fp8", "t4"), wanted)
            self.assertEqual(self.found("vllm serve /m", "t4"), wanted)

    def test_a_literal_counts_only_in_a_call_that_is_certain(self):
        call = "LLM('x', dtype='bfloat16')"
        self.install(f"from vllm import LLM\n{call}")
        self.assertEqual(self.found("python3 main.py", "t4"), ["setting-unsupported"])
        self.assertEqual(self.help, 'use dtype="half" instead')
        self.install(f"import time\nfrom vllm import LLM\nif time.time():\n  {call}")
        self.assertEqual(self.found("python3 main.py", "t4"), [])

    def test_more_gpus_than_the_instance_has(self):
        self.install()
        for command in ("vllm serve x -tp 4", "torchrun --nproc-per-node=4 main.py"):
            self.assertEqual(self.found(command, "g5.xlarge"), ["too-few-gpus"])
            self.assertEqual(self.found(command, "g5.12xlarge"), [])
            self.assertEqual(self.found(command, "a10g"), [])
        self.assertEqual(
            self.found("vllm serve x -tp 4 --distributed-executor-backend ray", "g5.xlarge"), []
        )


class Memory(DemandCase):
    def test_the_weights_are_a_lower_bound(self):
        self.install()
        self.model({"model.layers.0.w": ("BF16", 20 * GIB)})
        self.assertEqual(self.found("vllm serve /m", "t4"), ["model-too-large"])
        self.assertIn("--tensor-parallel-size 2", self.help)
        for arguments in ("-tp 2", "--cpu-offload-gb 8", "-q bitsandbytes", "$(cat more)"):
            self.assertEqual(self.found(f"vllm serve /m {arguments}", "t4"), [], arguments)
        self.assertEqual(self.found("vllm serve /m", "l4"), [])
        self.assertEqual(self.found("vllm serve /m --dtype float32", "l4"), ["model-too-large"])

    def test_the_largest_size_of_a_name_counts(self):
        self.install()
        self.model({"w": ("F16", 60 * GIB)})
        self.assertEqual(self.found("vllm serve /m", "a100"), [])
        for target in ("A100-SXM4-40GB", "p4d.24xlarge", "a100,memory=40"):
            self.assertEqual(self.found("vllm serve /m", target), ["model-too-large"], target)

    def test_what_a_loader_may_leave_out_is_not_counted(self):
        self.install()
        unused = dict.fromkeys(["lm_head.weight", "model.layers.1.w", "visual.w"], ("F16", 9 * GIB))
        self.model({"model.layers.0.w": ("F32", 18 * GIB)} | unused, num_hidden_layers=1)
        self.assertEqual(self.found("vllm serve /m", "t4"), [])

    def test_transformers_counts_only_what_is_put_on_the_gpu(self):
        for rest, wanted in [
            (").to('cuda')", 1),
            (", device_map='cuda:0')", 1),
            (")", 0),
            (", device_map='auto')", 0),
            (").half().cuda()", 0),
            (", torch_dtype=torch.float16).to('cuda')", 0),
            (", **more).to('cuda')", 0),
            (")\nshrink(m)\nm.to('cuda')", 0),
        ]:
            self.install(
                f"import torch, transformers\nm = transformers.AutoModelForCausalLM.from_pretrained('/m'{rest}"
            )
            self.model({"w": ("BF16", 10 * GIB)})
            self.assertEqual(
                self.found("python3 main.py", "t4"), ["model-too-large"] * wanted, rest
            )

    def test_a_model_that_is_not_there_is_named_until_it_is_given(self):
        self.install()
        self.assertEqual(self.found("vllm serve org/large", "t4"), [])
        self.assertEqual(
            [one["path"] for one in self.last["sources"][0]["unchecked"]], ["org/large"]
        )
        self.model({"w": ("F16", 20 * GIB)}, "given")
        self.assertEqual(
            self.found("vllm serve org/large", "t4", "--model=given"), ["model-too-large"]
        )
        self.refused("--model absent", "--root=root", "--model=absent", "--target=t4")


class Damage(DemandCase):
    def test_weights_that_cannot_be_loaded(self):
        header, _ = safetensors({"w": ("F16", 100)})
        for name, contents in [
            ("model.safetensors", header + bytes(99)),
            ("model.safetensors", LFS),
            ("model.safetensors", b""),
            ("model.safetensors", b"\xff\xff\xff\x7f\0\0\0\0{}"),
            ("model-00001-of-00002.safetensors", header + bytes(100)),
            ("a.gguf", gguf(3200) + bytes(3000)),
        ]:
            self.install(files={f"m/{name}": contents})
            self.assertEqual(self.found("vllm serve /m", "t4"), ["model-damaged"], name)
        self.install(files={"m/a.gguf": gguf(3200) + bytes(3400)})
        self.assertEqual(self.found("vllm serve /m/a.gguf", "t4"), [])


class Images(Case):
    def test_the_hubs_cache_is_read_as_it_streams_past(self):
        header, size = safetensors({"w": ("F16", 3 << 20)})
        cache = "root/.cache/huggingface/hub/models--org--m/"
        files = package("vllm", "0.10.2", {"vllm/_C.so": library("sm_75")}) | {
            "usr/bin/vllm": b"#!/bin/sh\n",
            "bin/sh": b"",
            cache + "refs/main": b"abc",
            cache + "blobs/" + "a" * 64: header.ljust(size - 1, b"\0"),
            cache + "snapshots/abc/model.safetensors": Link("../../blobs/" + "a" * 64),
        }
        image = self.image(files, Cmd=["vllm", "serve", "org/m"])
        self.imgcheck("scan", image, "-o", "saved.json", status=0)
        for source in (image, "saved.json"):
            self.assertIn(
                "model.safetensors of org/m cannot be loaded: it is cut short",
                self.imgcheck(source, "--target=t4", status=1).stdout,
            )


class Pods(DemandCase):
    def in_pod(self, command, resource="nvidia.com/gpu", count=1, spec=(), **container):
        main = {
            "name": "main",
            "image": "app",
            "command": command.split(),
            "workingDir": "/app",
            "resources": {"limits": {resource: count}},
        } | container
        self.write(
            "pod.json",
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Pod",
                    "metadata": {"name": "a"},
                    "spec": {"containers": [main]} | dict(spec),
                }
            ),
        )
        return self.of_demands(
            self.report("--workloads=pod.json", "--image=app=root", "--target=a100,driver=580")
        )

    def test_its_gpus(self):
        self.install()
        self.model({"w": ("F16", 12 * GIB)})
        self.assertEqual(self.in_pod("vllm serve /m -tp 2"), ["too-few-gpus"])
        self.assertEqual(
            self.in_pod("vllm serve /m", "nvidia.com/mig-1g.10gb"), ["model-too-large"]
        )
        for devices, wanted in (("", 1), ("-1", 1), ("3", 1), ("0", 0), ("0,3", 0)):
            found = self.in_pod(
                "vllm serve /m", env=[{"name": "CUDA_VISIBLE_DEVICES", "value": devices}]
            )
            self.assertEqual(found, ["no-visible-gpu"] * wanted, devices)

    def test_shared_memory(self):
        self.install(files={"usr/lib/libnccl.so.2": library("sm_80", name="libnccl.so.2")})
        self.assertEqual(self.in_pod("python3 main.py", count=2), ["small-shared-memory"])
        self.assertEqual(
            self.in_pod("python3 main.py", count=2, volumeMounts=[{"mountPath": "/dev/shm"}]), []
        )
        self.assertEqual(self.in_pod("python3 main.py", count=2, spec={"hostIPC": True}), [])

    def test_a_cache_needs_a_place_and_a_users_name(self):
        self.install(
            "import torch\ntorch.compile(print)", files=installed("triton", {"triton.py": ""})
        )
        read_only = {"readOnlyRootFilesystem": True}
        scratch = [{"mountPath": "/tmp"}]
        self.assertEqual(
            self.in_pod("python3 main.py", securityContext=read_only), ["no-cache-directory"]
        )
        self.assertEqual(
            self.in_pod("python3 main.py", securityContext=read_only, volumeMounts=scratch), []
        )
        self.assertEqual(
            self.in_pod("python3 main.py", securityContext={"runAsUser": 7}, volumeMounts=scratch),
            ["no-cache-directory"],
        )
        self.assertEqual(
            self.in_pod(
                "python3 main.py", securityContext={"runAsUser": 1000}, volumeMounts=scratch
            ),
            [],
        )
