// The parts of the driver in a VM image, against each other and against the machine.
#include "analysis/loaded_driver.hpp"
#include "rules/rules.hpp"
#include "util/format.hpp"

namespace imgcheck {

constexpr Rule kKernelModule{
    "kernel-module", "A VM image's kernel module is missing or of the wrong kind.",
    "Blackwell needs the open kernel module, and GPUs before Turing the proprietary one.",
    "Install that module for the image's kernel."};

constexpr Rule kDriverMismatch{
    "driver-mismatch", "A VM image's libcuda and kernel module differ in version.",
    "They must be exactly the same version, or CUDA fails with error 803.",
    "Install the same version of all driver packages."};

constexpr Rule kFabricManager{
    "fabric-manager", "A VM image's fabric manager is missing or does not match the driver.",
    "Machines with NVSwitch need a fabric manager of the same version as the driver, or CUDA fails "
    "with error 802.",
    "Install nvidia-fabricmanager at that version and enable its service."};

namespace {

void check_module(const MachineImage& machine, const Context& context, Findings& findings) {
  Finding finding{.rule = &kKernelModule,
                  .path = machine.module_path,
                  .symptom = "no CUDA-capable device is detected (100)"};
  const Architecture* architecture = context.matrix.architecture(context.target.sm);
  const bool is_by_gpu = context.target.gpu && !context.target.gpu->kernel_module.empty();
  std::string needed = architecture != nullptr ? architecture->kernel_module : "";
  if (is_by_gpu && architecture != nullptr) needed = context.target.gpu->kernel_module;
  if (machine.module_path.empty()) {
    finding.title = "the image has no NVIDIA kernel module";
    finding.required = {{"kernel_module", "any"}};
    finding.doubt("DKMS or a start-up script may build it at boot");
    finding.help = "install the driver's module for the image's kernel";
  } else if (!machine.module_version) {
    finding.rule = &kUnreadableFile;
    finding.blame = Blame::input;
    finding.title = text("{} could not be read: it holds no version", machine.module_path);
    finding.found = {{"problem", "it holds no version"}};
    finding.symptom.clear();
    finding.help = "install it again";
  } else if (!needed.empty() && machine.module_is_open &&
             *machine.module_is_open != (needed == "open")) {
    finding.title = text("{} GPUs need the {} kernel module, but the image has the other kind",
                         is_by_gpu ? context.target.gpu->key : architecture->family, needed);
    finding.help = text("install the {} kernel module", needed);
    finding.required = {{"kernel_module", needed}};
    finding.found = {{"kernel_module", *machine.module_is_open ? "open" : "proprietary"},
                     {"gpu", architecture->family}};
    if (!is_by_gpu && !architecture->verified("kernel_module"))
      finding.doubt_unverified(architecture->family);
  } else if (context.target.needs_grid_driver && machine.has_grid_daemon == false) {
    finding.title =
        context.target.name + " has a virtual GPU, and the image's driver is not the GRID driver";
    finding.required = {{"kernel_module", "grid"}};
    finding.help = "install the GRID driver that the cloud provides";
  } else if (!machine.kernel_without_module.empty()) {
    finding.title =
        text("the image's newest kernel, {}, has no NVIDIA module", machine.kernel_without_module);
    finding.doubt("it may boot the older kernel that has one, or build it at boot");
    finding.required = {{"kernel", machine.kernel_without_module}};
    finding.help = "install the driver's module for that kernel";
  } else {
    return;
  }
  findings.push_back(std::move(finding));
}

void check_libraries(const Version& module, const Context& context, Findings& findings) {
  const DriverFile* file =
      loaded_driver("libcuda.so.1", context.linkage.driver_search, context.linkage, context.target)
          .file;
  if (file == nullptr || file->kind != DriverFile::Kind::real || !file->version ||
      *file->version == module)
    return;
  findings.push_back(
      {.rule = &kDriverMismatch,
       .path = file->path,
       .title =
           text("libcuda is {}, but the kernel module is {}", file->version->str(), module.str()),
       .details = {"the module is " +
                   context.inventory.machine.value_or(MachineImage()).module_path},
       .symptom = "system has unsupported display driver / cuda driver combination (803)",
       .help = "install all of the driver's packages at one version",
       .required = {{"libcuda", module.str()}},
       .found = {{"libcuda", file->version->str()}}});
}

void check_fabric_manager(const MachineImage& machine, const Target& target, Findings& findings) {
  Finding finding{.rule = &kFabricManager,
                  .path = machine.fabric_manager_path,
                  .symptom = "system not yet initialized (802)"};
  finding.required = {{"fabric_manager", target.driver.str()}};
  finding.found = {{"fabric_manager", machine.fabric_manager_version.value_or(Version()).str()}};
  finding.help =
      text("install nvidia-fabricmanager {} and enable its service", target.driver.str());
  if (machine.fabric_manager_version && *machine.fabric_manager_version != target.driver) {
    finding.title = text("the fabric manager is {}, but the driver is {}",
                         machine.fabric_manager_version->str(), target.driver.str());
    if (!target.nvswitch_verified) {
      finding.doubt(
          "it is needed only on a machine with NVSwitch, and the target is not known to be one");
    }
  } else if (machine.fabric_manager_path.empty() && target.nvswitch_verified.has_value()) {
    finding.title = target.name + " has NVSwitch, but the image has no fabric manager";
    finding.found.push_back({"machine", target.name});
  } else if (!machine.fabric_manager_version && target.nvswitch_verified.has_value()) {
    finding.doubt("the installed version may be the right one");
    finding.title =
        text("the fabric manager's version could not be read, and must be {}", target.driver.str());
  } else {
    return;
  }
  if (target.nvswitch_verified == false) finding.doubt_unverified("this machine's NVSwitch");
  findings.push_back(std::move(finding));
}

void check_machine_image(const Context& context, Findings& findings) {
  const auto& machine = context.inventory.machine;
  if (!machine || context.target.runtime.is_container() || context.is_live()) return;
  check_module(*machine, context, findings);
  if (machine->module_version) check_libraries(*machine->module_version, context, findings);
  if (!context.target.driver_assumed) check_fabric_manager(*machine, context.target, findings);
}

}  // namespace

RuleFamily machine_images_rules() {
  return {.for_target = {check_machine_image},
          .rules = {&kKernelModule, &kDriverMismatch, &kFabricManager}};
}

}  // namespace imgcheck
