"""Kubernetes workloads. scripts/check-scheduler compares their placement with the real scheduler's."""

import json

import jsonschema
import yaml
from support import ROOT, Blobs, Case, base, library, ops

GPU = {"limits": {"nvidia.com/gpu": 1}}


def node(name, product, driver="580.65.06", taints=(), offers=None, **labels):
    labels = {
        "nvidia.com/gpu.product": product,
        "nvidia.com/cuda.driver-version.full": driver,
        "kubernetes.io/arch": "amd64",
    } | labels
    return {
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "spec": {"taints": list(taints)},
        "status": {"allocatable": offers or {"nvidia.com/gpu": "2", "memory": "16Gi"}},
    }


def container(image="ampere", **more):
    return {"name": "main", "image": image, "resources": GPU} | more


def pod(*containers, name="p", **spec):
    return {
        "kind": "Pod",
        "metadata": {"name": name},
        "spec": {"containers": list(containers or [container()])} | spec,
    }


def required(*terms):
    return {
        "nodeAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": list(terms)}
        }
    }


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}


class WorkloadCase(Case):
    def setUp(self):
        super().setUp()
        self.image(ops("sm_80"), name="ampere")
        self.nodes = [
            node("t4", "Tesla-T4", zone="a"),
            node("a100", "NVIDIA-A100-SXM4-40GB", zone="a", rank="7"),
            node("l4", "NVIDIA-L4", zone="b", taints=[{"key": "spot", "effect": "NoSchedule"}]),
        ]

    def arguments(self, *objects):
        self.write("nodes.json", json.dumps({"items": self.nodes}))
        self.write("m.yaml", yaml.safe_dump_all(objects))
        return ["--workloads=m.yaml", "--fleet=nodes.json", "--image=ampere=ampere"]

    def check(self, *objects, more=(), **options):
        return self.report(*self.arguments(*objects), *more, **options)

    def verdicts(self, *objects, **options):
        targets = self.check(*objects, **options)["targets"]
        return {name: target["verdict"] for target in targets for name in target.get("nodes", [])}


class Finding(WorkloadCase):
    def test_gpu_containers_in_any_resource(self):
        sidecar = {"name": "proxy", "image": "never-read"}
        template = {"spec": pod(container(), sidecar)["spec"]}
        specs = {
            "Deployment": {"template": template},
            "CronJob": {"jobTemplate": {"spec": {"template": template}}},
            "RayCluster": {"workerGroupSpecs": [{"template": template}]},
            "InferenceService": {"predictor": {"model": {"image": "ampere", "resources": GPU}}},
            "Job": {"template": pod(sidecar, initContainers=[container()])},
            "StatefulSet": {"template": pod(sidecar)},
        }
        report = self.check(
            *(
                {"kind": kind, "metadata": {"name": "x"}, "spec": spec}
                for kind, spec in specs.items()
            )
        )
        self.assertEqual([one["workload"]["kind"] for one in report["sources"]], list(specs)[:-1])
        self.assertEqual(
            report["sources"][2]["workload"]["pointer"], "/spec/workerGroupSpecs/0/template/spec"
        )
        jsonschema.validate(report, json.loads((ROOT / "docs/imgcheck.schema.json").read_text()))
        self.assertIn(
            "no container asks for a GPU",
            self.imgcheck(*self.arguments(pod(sidecar)), status=0).stdout,
        )

    def test_the_pods_of_one_controller_are_one_row(self):
        pods = [pod(name=f"p{number}", nodeName="a100") for number in range(3)]
        self.assertEqual(self.verdicts(*pods), {"a100": "pass"})
        for one in pods:
            one["metadata"]["ownerReferences"] = [{"kind": "Job", "name": "j", "controller": True}]
        (source,) = self.check({"kind": "List", "items": pods})["sources"]
        self.assertEqual((source["name"], source["workload"]["count"]), ("job/j", 3))
        self.assertEqual(self.verdicts(*pods), {"t4": "fail", "a100": "pass"})

    def test_sarif_points_at_the_line_of_the_image(self):
        objects = [pod({"name": "a", "image": "x"}, name="image"), pod()]
        self.arguments()
        for text in (yaml.safe_dump_all(objects), json.dumps(objects, indent=1)):
            self.write("m", text)
            sarif = self.imgcheck(
                "--workloads=m", "--fleet=nodes.json", "--image=ampere=ampere", "--format=sarif"
            )
            place = json.loads(sarif.stdout)["runs"][0]["results"][0]["locations"][0][
                "physicalLocation"
            ]
            self.assertEqual(place["artifactLocation"]["uri"], "m")
            self.assertIn("ampere", text.splitlines()[place["region"]["startLine"] - 1])

    def test_every_format_has_the_grid(self):
        self.nodes[0]["metadata"]["labels"]["karpenter.sh/nodepool"] = "cheap"
        arguments = self.arguments(pod(), pod(name="lost", nodeSelector={"zone": "c"}))
        for name in ("text", "markdown", "html", "junit"):
            text = self.imgcheck(*arguments, "--format", name, status=1).stdout
            for word in ("pod/p", "cheap", "no node", "no label zone=c", "nodeSelectorTerms"):
                self.assertIn(word, text, name)

    def test_bad_input(self):
        arguments = self.arguments()
        for text, cause in [
            ("", "no Kubernetes object"),
            ("a: [", "m.yaml: line"),
            ('{"kind": ', "cut short"),
        ]:
            self.write("m.yaml", text)
            self.refused(cause, *arguments)
        self.refused("needs the cluster's nodes", "--workloads=m.yaml")


class Landing(WorkloadCase):
    def test_selectors_affinity_taints_and_resources(self):
        for spec, nodes in [
            ({}, "a100 t4"),
            ({"tolerations": [{"key": "spot", "operator": "Exists"}]}, "a100 l4 t4"),
            ({"tolerations": [{"key": "spot", "value": "other"}]}, "a100 t4"),
            ({"nodeSelector": {"nvidia.com/gpu.product": "Tesla-T4"}}, "t4"),
            ({"affinity": required(term("rank", "Gt", "6"), {})}, "a100"),
            ({"affinity": required(term("rank", "NotIn", "7"))}, "t4"),
        ]:
            self.assertEqual(sorted(self.verdicts(pod(**spec))), nodes.split(), spec)
        for limits in (
            {"nvidia.com/gpu": 3},
            {"nvidia.com/mig-1g.5gb": 1},
            {"nvidia.com/gpu": 1, "memory": "18G"},
        ):
            report = self.check(pod(container(resources={"limits": limits})), status=1)
            self.assertEqual(report["targets"][0]["findings"][0]["rule"], "no-node")

    def test_waiving_no_node_does_not_pass_an_image_that_was_not_judged(self):
        too_large = container(resources={"limits": {"nvidia.com/gpu": 3}})
        self.write(
            "w.toml", '[[waiver]]\nrule = "no-node"\nsource = "ampere"\nreason = "on order"\n'
        )
        report = self.check(pod(too_large), more=["--waivers=w.toml"], status=2)
        self.assertEqual(report["targets"][0]["findings"][0]["rule"], "not-judged")

    def test_without_labels_every_target_counts(self):
        self.arguments(pod(nodeSelector={"zone": "c"}))
        report = self.report("--workloads=m.yaml", "--image=ampere=ampere", "--target=t4", status=1)
        self.assertIn("no node labels are given for t4", report["remarks"][0])

    def test_the_patch_joins_its_own_affinity_and_keeps_it_where_it_runs(self):
        self.image(ops("sm_80", toolkit="13.0"), name="ampere")
        self.nodes.append(node("old", "NVIDIA-A100-SXM4-40GB", "535.104.05", zone="a"))
        self.nodes.append(node("far", "NVIDIA-A100-SXM4-40GB", zone="c"))
        own = pod(affinity=required(term("zone", "In", "a"), term("zone", "In", "b")))
        self.assertEqual(self.verdicts(own), {"t4": "fail", "a100": "pass", "old": "fail"})
        (source,) = self.check(own)["sources"]
        self.assertEqual(
            yaml.safe_load("\n".join(source["plan"][0]["commands"])), source["workload"]["patch"]
        )
        self.assertEqual(self.verdicts(pod(**source["workload"]["patch"])), {"a100": "pass"})

    def test_a_missing_platform_fails_there(self):
        blobs = Blobs()
        self.write(
            "multi",
            blobs.layout(blobs.index(blobs.image(base(), ops("sm_80 sm_90"), arch="amd64"))),
        )
        self.nodes = [
            self.nodes[1],
            node("arm", "NVIDIA-GH200-480GB", **{"kubernetes.io/arch": "arm64"}),
        ]
        report = self.check(pod(container("multi")), more=["--image=multi=multi"], status=1)
        self.assertIn("kubernetes.io/arch", json.dumps(report["sources"][0]["workload"]["patch"]))

    def test_a_claim_gets_a_selector(self):
        def device(product, capability):
            return {
                "attributes": {
                    "productName": {"string": product},
                    "cudaComputeCapability": {"version": capability},
                }
            }

        devices = [device("Tesla T4", "7.5.0"), device("NVIDIA A100", "8.0.0")]
        self.nodes.append(
            {
                "kind": "ResourceSlice",
                "spec": {"driver": "gpu.nvidia.com", "nodeName": "a100", "devices": devices},
            }
        )
        request = {"deviceClassName": "gpu.nvidia.com"}
        claim = {
            "kind": "ResourceClaimTemplate",
            "metadata": {"name": "t"},
            "spec": {"spec": {"devices": {"requests": [{"exactly": request}]}}},
        }
        user = pod(
            container(resources={"claims": [{"name": "c"}]}),
            resourceClaims=[{"name": "c", "resourceClaimTemplateName": "t"}],
        )
        selector = self.check(claim, user, status=1)["sources"][0]["workload"]["device_selector"]
        request["selectors"] = [{"cel": {"expression": selector}}]
        self.assertEqual(self.verdicts(claim, user, status=0), {"a100": "pass"})
        request["deviceClassName"] = "rdma.example.com"
        self.assertEqual(self.check(claim, user)["sources"], [])

    def test_another_driver(self):
        self.image(ops("sm_70"), name="ampere")
        self.nodes = [
            node("v100", "Tesla-V100-SXM2-16GB"),
            node("old", "Tesla-V100-SXM2-16GB", "535.104.05"),
        ]
        self.check(pod(), status=0)
        (target,) = self.check(pod(), more=["--assume-driver=590"], status=1)["targets"]
        self.assertEqual(
            (target["count"], target["findings"][0]["rule"]), (2, "gpu-unsupported-by-driver")
        )


class Variables(WorkloadCase):
    def setUp(self):
        super().setUp()
        files = ops("sm_80", "libextra.so") | {"opt/extra/libextra.so": library("sm_80")}
        self.image(files, name="ampere", env=["LD_LIBRARY_PATH=/opt/extra"])
        self.nodes = self.nodes[1:2]

    def verdict(self, *objects, **fields):
        return self.check(pod(container(**fields)), *objects)["verdict"]

    def test_the_pods_variables_lie_over_the_images(self):
        self.assertEqual(self.verdict(), "pass")
        # The kubelet does not expand a variable of the image.
        broken = [{"name": "LD_LIBRARY_PATH", "value": "/a:$(LD_LIBRARY_PATH)"}]
        (source,) = self.check(pod(container(env=broken)), status=1)["sources"]
        self.assertEqual(
            self.verdict(env=yaml.safe_load("\n".join(source["plan"][0]["commands"]))), "pass"
        )
        earlier = [
            {"name": "D", "value": "/opt"},
            {"name": "LD_LIBRARY_PATH", "value": "$(D)/extra"},
        ]
        self.assertEqual(self.verdict(env=earlier), "pass")

    def test_config_maps_are_used(self):
        table = {"kind": "ConfigMap", "metadata": {"name": "c"}, "data": {"LD_LIBRARY_PATH": "/a"}}
        self.assertEqual(self.verdict(table, envFrom=[{"configMapRef": {"name": "c"}}]), "fail")
        reference = {"configMapKeyRef": {"name": "c", "key": "LD_LIBRARY_PATH"}}
        self.assertEqual(
            self.verdict(table, env=[{"name": "LD_LIBRARY_PATH", "valueFrom": reference}]), "fail"
        )

    def test_secrets_and_volumes_are_unchecked(self):
        secret = {
            "kind": "Secret",
            "metadata": {"name": "s"},
            "stringData": {"LD_PRELOAD": "sesame", "TOKEN": "sesame"},
        }
        fields = {
            "envFrom": [{"secretRef": {"name": "s"}}],
            "env": [{"name": "KEY", "value": "sesame"}],
            "volumeMounts": [{"mountPath": "/opt/venv"}, {"mountPath": "/data"}],
        }
        report = self.check(secret, pod(container(**fields)), more=["-v"], status=0)
        self.assertEqual(
            [one["path"] for one in report["sources"][0]["unchecked"]], ["LD_PRELOAD", "/opt/venv"]
        )
        self.assertNotIn("sesame", json.dumps(report))

    def test_an_annotation_gives_uses(self):
        annotated = pod()
        annotated["metadata"]["annotations"] = {"imgcheck/uses": "torch.compile"}
        self.assertIn(
            "torch.compile", json.dumps(self.check(annotated, status=1)["targets"][0]["findings"])
        )
        annotated["metadata"]["annotations"] = {"imgcheck/uses": "torch.compil"}
        self.refused("m.yaml: pod/p: imgcheck/uses", *self.arguments(annotated))
