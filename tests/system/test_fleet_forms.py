"""Every machine of a fleet is judged, left out for a reason, or refused, in every form of file."""

import io
import json

import openpyxl
import yaml
from support import Case, library

SMI_TABLE = """\
Tue Mar  3 10:00:00 2026
+---------------------------------------------------------------------------------------+
| NVIDIA-SMI 535.104.05             Driver Version: 535.104.05   CUDA Version: 12.2     |
|-----------------------------------------+----------------------+----------------------+
| GPU  Name                 Persistence-M | Bus-Id        Disp.A | Volatile Uncorr. ECC |
| Fan  Temp   Perf          Pwr:Usage/Cap |         Memory-Usage | GPU-Util  Compute M. |
|=========================================+======================+======================|
|   0  Tesla T4                       Off | 00000000:00:1E.0 Off |                    0 |
| N/A   31C    P8               9W /  70W |      2MiB / 15360MiB |      0%      Default |
+-----------------------------------------+----------------------+----------------------+
"""
SMI_XML = """\
<?xml version="1.0" ?>
<!DOCTYPE nvidia_smi_log SYSTEM "nvsmi_device_v12.dtd">
<nvidia_smi_log>
  <driver_version>535.104.05</driver_version>
  <gpu id="00000000:00:1E.0"><product_name>Tesla T4</product_name></gpu>
</nvidia_smi_log>
"""
T4 = ("t4", "535.104.05", 1)
T4_LABELS = {"nvidia.com/gpu.product": "Tesla-T4", "nvidia.com/cuda.driver-version.full": T4[1]}


def node(name, labels, capacity=None, **metadata):
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels, **metadata},
        "status": {"capacity": capacity or {}},
    }


def listing(*items):
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}


def resource_slice(name):
    attributes = {
        "productName": {"string": "NVIDIA L4"},
        "cudaComputeCapability": {"version": "8.9.0"},
        "driverVersion": {"version": "570.86.15"},
    }
    devices = [{"name": f"gpu-{number}", "attributes": attributes} for number in range(2)]
    return {
        "kind": "ResourceSlice",
        "spec": {"driver": "gpu.nvidia.com", "nodeName": name, "devices": devices},
    }


def workbook(*rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


class Forms(Case):
    def setUp(self):
        super().setUp()
        self.write("a.so", library("sm_75"))

    def read(self, contents, name="fleet"):
        self.last = self.report("a.so", "--fleet", self.write(name, contents))
        return [(one["name"], one["driver"], one["count"]) for one in self.last["targets"]]

    def left_out(self):
        return {one["name"]: one["reason"] for one in self.last["fleet"]["left_out"]}

    def test_no_row_is_taken_for_a_header_or_a_comment(self):
        header = "hostname,partition,gpu,driver\nn1,main,T4,535.104.05\n"
        for row in ("n2,gpu,T4,470.82.01", "#2,main,T4,470.82.01"):
            self.assertEqual(self.read(header + row), [T4, ("t4", "470.82.01", 1)])
            self.assertEqual(self.last["verdict"], "fail")

    def test_every_file_of_a_directory_is_accounted_for(self):
        files = dict.fromkeys(("a.csv", "b.txt", "c.CSV", "node7"), "Tesla T4, 535.104.05")
        self.assertEqual(self.read(files | {"README.md": "Our machines"}), [("t4", T4[1], 4)])
        self.assertEqual(list(self.left_out()), ["fleet/README.md"])

    def test_columns_that_change_a_verdict(self):
        self.read("gpu,Driver branch,cpu,runtime\nT4,470,arm64,singularity")
        keys = ("driver_assumed", "driver_is_branch", "cpu", "runtime")
        (target,) = self.last["targets"]
        self.assertEqual([target[key] for key in keys], [False, True, "aarch64", "apptainer"])
        self.assertTrue(target["driver"].startswith("470."))
        self.assertEqual(
            self.read("Tesla T4, [N/A], 535.104.05\nTesla T4, 7.5, 535.104.05"), [("t4", T4[1], 2)]
        )
        self.write("fleet", "host,gpu,CUDA\nn1,T4,11.4")
        ran = self.imgcheck("a.so", "--fleet=fleet")
        self.assertIn("the column 'CUDA' is not understood", ran.stderr)
        self.assertIn("no driver version is given for n1", ran.stdout)

    def test_a_value_is_read_or_refused(self):
        self.assertEqual(self.read("gpu,driver,nodes\nT4,535.104.05,2E+00"), [("t4", T4[1], 2)])
        for row in ("T4,535,\uff12", "T4,\uff15\uff13\uff15,1", "T4,535,2.000"):
            self.refused(
                "fleet:2", "a.so", "--fleet", self.write("fleet", "gpu,driver,nodes\n" + row)
            )

    def test_a_list_kept_by_hand(self):
        rows = [
            ("GPU machines, March", "", "", ""),
            ("Host", "GPU Model", "Driver", "Notes"),
            ("n1", "Tesla T4", "535.104.05", "old; to go\nin May"),
            ("login", "none", "", ""),
            ("Total", "1", "", ""),
        ]
        text = "".join(",".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows)
        for contents in (text, text.replace('","', '";"'), text.encode("utf-16"), workbook(*rows)):
            self.assertEqual(self.read(contents), [T4])
            self.assertEqual(list(self.left_out().values()), ["no NVIDIA GPU", "a total"])

    def test_what_kubectl_and_nvidia_smi_print(self):
        nodes = listing(node("n1", T4_LABELS))
        other = listing(node("n2", T4_LABELS))
        for contents in (yaml.dump(nodes), SMI_TABLE, SMI_XML):
            self.assertEqual(self.read(contents), [T4])
        for contents in (
            json.dumps(nodes) + json.dumps(other),
            yaml.dump_all([nodes, other]),
            SMI_TABLE * 2,
            SMI_XML * 2,
        ):
            self.assertEqual(self.read(contents), [("t4", T4[1], 2)])
        for contents, hint in {
            "NAME   STATUS   ROLES    AGE   VERSION\nn1     Ready    <none>   1d    v1.31": "kubectl get nodes -o json",
            "GPU 0: Tesla T4 (UUID: GPU-1)": "--query-gpu=",
            SMI_TABLE + "NVIDIA-SMI has failed because it couldn't": "fleet:11: nvidia-smi failed",
        }.items():
            self.refused(hint, "a.so", "--fleet", self.write("fleet", contents))

    def test_gke_gives_the_driver_as_an_annotation(self):
        labels = {"cloud.google.com/gke-accelerator": "nvidia-tesla-t4"}
        notes = {"cloud.google.com/cuda.driver-version.full": T4[1]}
        self.assertEqual(self.read(json.dumps(node("n1", labels, annotations=notes))), [T4])

    def test_a_gpu_node_without_feature_discovery(self):
        nodes = listing(node("n1", {}), resource_slice("n1"))
        self.assertEqual(self.read(json.dumps(nodes)), [("l4", "570.86.15", 1)])
        self.assertEqual(self.last["targets"][0]["runtime"], "cdi")
        for label, value in {
            "feature.node.kubernetes.io/pci-10de.present": "true",
            "kubernetes.azure.com/accelerator": "nvidia",
        }.items():
            self.write(
                "fleet", json.dumps(listing(node("n1", T4_LABELS), node("n2", {label: value})))
            )
            self.refused("node n2: it has a GPU", "a.so", "--fleet=fleet")
        self.read(json.dumps(node("n1", {"k8s.amazonaws.com/accelerator": "nvidia-tesla-t4"})))
        self.assertTrue(self.last["targets"][0]["driver_assumed"])

    def test_nodes_that_are_left_out_are_counted_in_every_report(self):
        nodes = listing(
            node("n1", T4_LABELS),
            node("network", {}, {"nvidia.com/hostdev": "2"}),
            node("desktop", T4_LABELS | {"kubernetes.io/os": "windows"}),
        )
        self.assertEqual(self.read(json.dumps(nodes)), [T4])
        self.assertEqual(
            self.left_out(), {"network": "no NVIDIA GPU", "desktop": "it runs Windows"}
        )
        for form in ("text", "markdown", "html", "junit", "sarif"):
            for more in ((), ("--target=a100",), ("--target=a100", "-v")):
                out = self.imgcheck("a.so", "--fleet=fleet", f"--format={form}", *more).stdout
                self.assertEqual(out.count("1 machine checked, 2 skipped"), 1, form)

    def test_an_unknown_geforce_takes_no_compat_driver(self):
        compat = library("", name="libcuda.so.1")
        self.image(
            {"app.so": library("sm_86"), "usr/local/cuda/compat/libcuda.so.590.48.01": compat}
        )
        self.write("fleet", "NVIDIA GeForce RTX 3999, 8.6, 570.86.15\nNVIDIA A10, 8.6, 570.86.15")
        targets = self.report("image", "--fleet=fleet")["targets"]
        self.assertEqual([one["verdict"] for one in targets], ["fail", "pass"])

    def test_targets_as_people_spell_them(self):
        for spec, (key, value) in {
            "8.0+PTX": ("compute_capability", "8.0"),
            "t4,driver=535.x": ("driver_is_branch", True),
            "t4,runtime=containerd": ("other_runtimes", ["cdi"]),
            "t4,runtime=singularity": ("runtime", "apptainer"),
        }.items():
            self.assertEqual(self.report("a.so", "--target", spec)["targets"][0][key], value)
        self.refused("driver=535", "a.so", "--target=t4,cuda=12.2")
        self.refused("t4,driver=535", "a.so", "--target=t4@535")
