"""Every GPU request and every pool is accounted for. The image has no code for a T4."""

import json

from support import ops
from test_workloads import GPU, WorkloadCase, container, node, pod, required, term

BOTH = {"a100": "pass", "t4": "fail"}


def resource(kind, spec, **more):
    return {"kind": kind, "metadata": {"name": "x"}, "spec": spec} | more


def node_pool(*requirements, **spec):
    wanted = [{"key": key, "operator": "In", "values": values} for key, *values in requirements]
    return resource("NodePool", {"template": {"spec": {"requirements": wanted} | spec}})


class Requests(WorkloadCase):
    def test_every_way_to_ask_for_a_gpu_is_judged(self):
        plain = {"name": "main", "image": "ampere"}
        shared = pod(plain)
        shared["metadata"]["annotations"] = {"gpu-fraction": "0.5"}
        self.nodes[0]["status"]["allocatable"]["volcano.sh/vgpu-number"] = "4"
        self.nodes[1]["status"]["allocatable"]["volcano.sh/vgpu-number"] = "4"
        for manifest in [
            resource("Workflow", {"templates": [{"container": container()}]}),
            resource("Workflow", {"templates": [{"script": container()}]}),
            resource(
                "Workflow", {"templates": [{"container": plain, "podSpecPatch": json.dumps(GPU)}]}
            ),
            resource("InferenceService", {"predictor": {"triton": container()}}),
            resource("TrainJob", {"trainer": {"image": "ampere", "resourcesPerNode": GPU}}),
            resource("Task", {"steps": [plain | {"computeResources": GPU}]}),
            resource(
                "SparkApplication",
                {"image": "ampere", "executor": {"gpu": {"name": "nvidia.com/gpu", "quantity": 1}}},
            ),
            pod(container(resources={"limits": {"nvidia.com/gpu": "${GPUS}"}})),
            pod(container(resources={"limits": {"volcano.sh/vgpu-number": 1}})),
            pod(
                container(
                    resources={
                        "limits": {
                            "nvidia.com/gpu": 1,
                            "nvidia.com/gpumem": 3000,
                            "nvidia.com/gpucores": 30,
                        }
                    }
                )
            ),
            shared,
            pod(
                plain | {"env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]},
                runtimeClassName="nvidia",
            ),
        ]:
            self.assertEqual(self.verdicts(manifest), BOTH, manifest)

    def test_a_request_with_no_image_is_unknown_until_one_is_given(self):
        task = resource("Task", {"stepTemplate": {"computeResources": GPU}})
        self.assertEqual(
            self.check(task, status=2)["targets"][0]["findings"][0]["rule"], "not-judged"
        )
        self.assertEqual(self.verdicts(task, more=["--image=task/x=ampere"]), BOTH)

    def test_what_asks_for_no_gpu_is_counted(self):
        quota = resource("LimitRange", {"limits": [{"max": GPU["limits"]}]})
        objects = [quota, resource("Deployment", {"template": pod({"name": "a", "image": "b"})})]
        self.assertEqual(
            self.check(*objects, status=0)["remarks"],
            ["skipped 1 workload with no GPU request"],
        )
        self.assertIn("deployment/x", self.imgcheck(*self.arguments(*objects), "-v").stdout)

    def test_selectors_outside_the_pods_spec(self):
        on_a100 = {"nodeSelector": {"rank": "7"}}
        for objects in [
            [
                resource(
                    "Workflow",
                    {"templates": [{"containerSet": {"containers": [container()]}} | on_a100]},
                )
            ],
            [resource("Workflow", {"templates": [{"container": container()}]} | on_a100)],
            [pod(runtimeClassName="x"), resource("RuntimeClass", {}, scheduling=on_a100)],
        ]:
            self.assertEqual(self.verdicts(*objects), {"a100": "pass"}, objects)

    def test_a_directory_as_people_keep_it(self):
        arguments = self.arguments()[1:]
        config = "kind: ConfigMap\nmetadata: {name: c}\ndata: {a: '{{ .Values.b }}'}\n"
        self.write(
            "d",
            {
                "B.YAML": json.dumps(pod()),
                "kustomization.yaml": "resources: [B.YAML]",
                "off.yaml": "# kind: Pod\n",
                "c.yaml": config,
            },
        )
        self.imgcheck("--workloads=d", *arguments, status=1)
        self.write("d/t.yaml", "kind: Pod\nspec: {{ .Values.spec }}\n")
        self.refused("template of a Helm chart", "--workloads=d", *arguments)

    def test_yaml_that_expands_is_refused(self):
        bomb = "a0: &a0 [x]\n" + "".join(
            f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)
        )
        deep = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(70))
        wide = ("- {" + ",".join(f"k{n}: a" for n in range(9999)) + "}\n") * 100
        arguments = self.arguments()
        for text, cause in [(bomb, "aliases"), (deep, "deeper"), (wide, "more values")]:
            self.write("m.yaml", text)
            self.refused(cause, *arguments)


class Pools(WorkloadCase):
    def test_temporary_states_and_admissions_toleration(self):
        for change in [
            {"spec": {"unschedulable": True}},
            {
                "spec": {
                    "taints": [{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]
                }
            },
            {
                "spec": {
                    "taints": [
                        {"key": "nvidia.com/gpu", "value": "present", "effect": "NoSchedule"}
                    ]
                }
            },
            {"status": {"allocatable": {"nvidia.com/gpu": "0"}}},
            {"status": {"allocatable": {"cpu": "4"}}},
        ]:
            self.nodes[0] = node("t4", "Tesla-T4") | change
            self.assertEqual(self.verdicts(pod()), BOTH, change)

    def test_a_pool_that_nothing_reaches_is_named(self):
        self.assertEqual(self.check(pod())["remarks"], ["no workload can be scheduled on l4"])

    def test_karpenters_pools(self):
        family = "karpenter.k8s.aws/instance-family"
        self.nodes = [node_pool((family, "g4dn", "g5", "m5"), ("team", "a", "b"))]
        more = ["--assume-driver=580"]
        self.assertEqual(
            self.verdicts(pod(), more=more), {"x/aws-g4dn": "fail", "x/aws-g5": "pass"}
        )
        on_g5 = pod(nodeSelector={"node.kubernetes.io/instance-type": "g5.2xlarge", "team": "b"})
        self.assertEqual(self.verdicts(on_g5, more=more), {"x/aws-g5": "pass"})
        self.assertEqual(
            self.verdicts(pod(affinity=required(term("team", "In", "c"))), more=more), {}
        )

    def test_toml_targets_take_labels_and_taints(self):
        self.arguments(pod(nodeSelector={"pool": "new"}))
        rows = '[target.t4]\nlabels = ["pool=old"]\n[target.a100]\nlabels = ["pool=new"]\n[target.v100]\nlabels = ["pool=new"]\ntaints = ["team=a:NoSchedule"]\n'
        report = self.report(
            "--workloads=m.yaml",
            "--image=ampere=ampere",
            "--fleet",
            self.write("f.toml", rows),
            status=0,
        )
        self.assertEqual([one["nodes"] for one in report["targets"]], [["a100"]])

    def test_an_unknown_driver_matters_only_where_some_driver_fails(self):
        self.nodes = [node("a100", "NVIDIA-A100-SXM4-40GB", driver="")]
        self.check(pod(), status=0)
        self.image(ops("sm_80", toolkit="13.0"), name="ampere")
        self.assertIn("--assume-driver", self.imgcheck(*self.arguments(pod()), status=2).stdout)
        self.imgcheck("ampere", "--fleet=nodes.json", status=2)
        self.check(pod(), more=["--assume-driver=580"], status=0)

    def test_sagemakers_default_driver(self):
        self.assertIn(
            "InferenceAmiVersion", self.imgcheck("ampere", "--target=ml.g5.xlarge", status=1).stdout
        )
        self.imgcheck("ampere", "--target=ml.g5.xlarge,driver=550", status=0)

    def test_gke_uses_cdi_with_the_operator_or_dra(self):
        gke = {"cloud.google.com/gke-accelerator": "nvidia-l4"}
        devices = [
            {"attributes": {"type": {"string": "vfio"}}},
            {"attributes": {"productName": {"string": "NVIDIA L4"}}},
        ]
        self.nodes = [
            node("plain", "NVIDIA-L4", **gke),
            node(
                "operator",
                "NVIDIA-L4",
                **gke,
                **{"gke-no-default-nvidia-gpu-device-plugin": "true"},
            ),
            node("dra", "NVIDIA-L4", offers={"cpu": "4"}, **gke),
            resource(
                "ResourceSlice", {"driver": "gpu.nvidia.com", "nodeName": "dra", "devices": devices}
            ),
        ]
        runtimes = {
            name: one["runtime"] for one in self.check(pod())["targets"] for name in one["nodes"]
        }
        self.assertEqual(runtimes, {"plain": "gke", "operator": "cdi", "dra": "cdi"})
