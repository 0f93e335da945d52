#include <algorithm>
#include <filesystem>

#include "common/format/pattern.h"
#include "common/os/file.h"
#include "scanner/fingerprint/node.h"
#include "tests/support/catch.h"

namespace gpuvet::test {
namespace {

std::string sample(const std::string& name) { return read_file(corpus("hosts/" + name), kGiB); }

// Each sample, a file or a tree, is put at its key in the evidence.
NodeFacts facts_of_samples(const Files& samples, const Files& literal = {}) {
  static const Catalog catalog;
  Evidence evidence{.entries = {literal.begin(), literal.end()}};
  for (const auto& [key, name] : samples) {
    const std::string path = corpus("hosts/" + name);
    if (file_type(path) == FileType::regular) {
      evidence.entries[key] = sample(name);
      continue;
    }
    for (const auto& file : std::filesystem::recursive_directory_iterator(path)) {
      if (file.is_regular_file())
        evidence.entries[key + file.path().string().substr(path.size())] = read_file(file.path(), kMiB);
    }
  }
  return fingerprint(evidence, catalog);
}

std::string versions(const NodeFacts& facts, const std::string& id = "") {
  Strings found;
  for (const Component& component : facts.components) {
    if (id.empty() || component.id == id) add_once(found, (id.empty() ? component.id + " " : "") + component.version);
  }
  std::sort(found.begin(), found.end());
  return join(found, ", ");
}

// The distinct first groups of a pattern, as `versions` lists them.
std::string all_in(const std::string& text, const std::string& pattern) {
  Strings found;
  for (const Strings& match : Pattern(pattern).all(text)) add_once(found, match[1]);
  std::sort(found.begin(), found.end());
  return join(found, ", ");
}

}  // namespace

TEST_CASE("every nvidia-smi sample gives its driver, GPUs and firmware") {
  if (corpus("").empty()) return;
  for (const std::string& name : list_directory(corpus("hosts/nvidia-smi-xml"))) {
    CAPTURE(name);
    const std::string xml = sample("nvidia-smi-xml/" + name);
    const NodeFacts facts = facts_of_samples({}, {{"commands/nvidia-smi-xml", xml}});
    CHECK(facts.components.at(0).id == "nvidia-driver");
    CHECK(versions(facts, "nvidia-driver") == all_in(xml, "<driver_version>([^<]+)"));
    CHECK(versions(facts, "gpu-vbios") == all_in(xml, "<vbios_version>([^<]+)"));
    CHECK(versions(facts, "gsp-firmware") == all_in(xml, R"(<gsp_firmware_version>(\d[^<]+))"));
    CHECK(versions(facts, "cuda-toolkit").empty());
    CHECK(static_cast<std::size_t>(facts.gpus.at(0).count) == Pattern("(<gpu id)").all(xml).size());
  }
}

TEST_CASE("every adapter and AMD sample gives its firmware") {
  if (corpus("").empty()) return;
  for (const std::string& name : list_directory(corpus("hosts/ibstat"))) {
    CAPTURE(name);
    const std::string text = sample("ibstat/" + name);
    CHECK(all_in(versions(facts_of_samples({}, {{"commands/ibstat", text}})), R"(([\d.]+))") ==
          all_in(text, R"(Firmware version: (\S+))"));
  }
  for (const std::string& name : list_directory(corpus("hosts/amd"))) {
    if (!name.starts_with("rocm-smi")) continue;
    CAPTURE(name);
    const std::string text = sample("amd/" + name);
    const NodeFacts facts = facts_of_samples({}, {{"commands/rocm-smi", text}});
    CHECK(versions(facts, "amdgpu-driver") == all_in(text, R"("Driver version": "([^"]+))"));
    CHECK(versions(facts, "amd-gpu-firmware") == all_in(text, R"("VBIOS version": "([^"]+))"));
  }
  CHECK(facts_of_samples({{"commands/amd-smi-static", "amd/amd-smi-static-mi300a.txt"}}).gpus.at(0).name ==
        "AMD Instinct MI300A");
  CHECK(facts_of_samples({{"files/sys/class/kfd/kfd/topology", "amd/kfd-topology-mi210"}}).gpus.at(0).count == 8);
  CHECK(facts_of_samples({{"commands/lspci", "lspci/gpu-server.vvv.txt"}}).gpus.at(0).count == 8);
  CHECK(facts_of_samples({{"commands/lspci", "lspci/a100.nn.txt"}}).gpus.at(0).count == 8);
}

TEST_CASE("the other samples give their versions") {
  if (corpus("").empty()) return;
  for (const Strings& row : std::vector<Strings>{
           {"files/sys/class/infiniband", "sys-class-infiniband/h100",
            "bluefield-firmware 32.38.3056, connectx-firmware 28.41.1000"},
           {"files/sys/class/infiniband", "sys-class-infiniband/mixed",
            "connectx-firmware 14.28.2006, connectx-firmware 2.31.5050"},
           {"commands/mlxfwmanager", "mellanox-tools/mlxfwmanager-bluefield-1.txt", "bluefield-firmware 24.35.2000"},
           {"commands/mlxfwmanager", "mellanox-tools/mlxfwmanager-bluefield-2.txt", "bluefield-firmware 32.41.1000"},
           {"commands/mlxfwmanager", "mellanox-tools/mlxup-connectx4lx.txt", "connectx-firmware 14.27.1016"},
           {"commands/amd-smi-static", "amd/amd-smi-static-mi300a.txt", "amd-gpu-firmware , amdgpu-driver 6.9.0-rc5+"},
           {"files/sys/class/kfd/kfd/topology", "amd/kfd-topology-mi308", "amd-gpu-firmware MEC 149, amdgpu-driver "},
           {"commands/bmc-info", "ipmitool/mc-info-dell.txt", "bmc-firmware 5.10"},
           {"commands/runc-version", "runtime-versions/debian12-runc.txt", "runc 1.1.5+ds1-1+deb12u1"},
           {"commands/containerd-version", "runtime-versions/debian12-containerd.txt",
            "containerd 1.6.20~ds1-1+deb12u3"},
           {"commands/docker-version", "runtime-versions/debian12-docker.txt", "docker 20.10.24+dfsg1"},
           {"commands/dockerd-version", "runtime-versions/debian12-dockerd.txt", "docker 20.10.24+dfsg1"},
           {"files/proc/version", "node-images/aks-ubuntu-22.04/proc-version", "kernel 5.15.0-1118.127"},
           {"files/proc/version", "node-images/aks-ubuntu-24.04/proc-version", "kernel 6.8.0-1065.73"},
           {"files/proc/version", "node-images/aks-azurelinux-3/proc-version", "kernel 6.6.150.1-1.azl3"},
           {"commands/scontrol-node", "slurm/scontrol-show-nodes-24.11.7.txt",
            "kernel 6.18.33.2-microsoft-standard-WSL2, slurm 24.11.7"},
           {"commands/scontrol-node", "slurm/scontrol-show-nodes-26.05.2.txt",
            "kernel 6.18.33.2-microsoft-standard-WSL2, slurm 26.05.2"},
           {"files/var/lib/dpkg/status", "dpkg/status-ubuntu-18.04", "glibc 2.27-3ubuntu1"}}) {
    CAPTURE(row[1]);
    CHECK(versions(facts_of_samples({{row[0], row[1]}})) == row[2]);
  }
  for (const auto& [image, os] : Files{{"aks-ubuntu-22.04", "ubuntu 22.04"},
                                       {"aks-ubuntu-24.04", "ubuntu 24.04"},
                                       {"aks-azurelinux-3", "azurelinux 3.0"}}) {
    CHECK(facts_of_samples({{"files/etc/os-release", "node-images/" + image + "/os-release"}}).os == os);
  }
}

TEST_CASE("Kubernetes' labels give the driver in both of their forms") {
  if (corpus("").empty()) return;
  const std::string labels = std::string(before(sample("kubernetes/vks-gpu-node-labels.txt"), "}")) + "}";
  const NodeFacts guest =
      facts_of_samples({}, {{"commands/kubernetes-node", R"({"metadata": {"labels": )" + labels + "}}"}});
  CHECK(versions(guest, "nvidia-driver") == "580.126.09");
  CHECK(guest.components.back().variants == Strings{"vgpu-guest"});
  const Workspace space;
  const Run node = space.shell("jq '.items[] | select(.metadata.labels[\"nvidia.com/cuda.driver.major\"])' " +
                               corpus("hosts/kubernetes/nodelist-one-gpu-node.json"));
  CHECK(versions(facts_of_samples({}, {{"commands/kubernetes-node", node.out}})) ==
        "containerd 1.6.33, kernel 6.8.0-1015-aws, kubelet v1.29.11, nvidia-driver 550.127.08");
}

TEST_CASE("package databases read as dpkg and rpm read them") {
  if (corpus("").empty()) return;
  const Workspace space;
  const auto listed = [](const Packages& packages) {
    Strings names;
    for (const Package& package : packages) names.push_back(package.name + "=" + package.version);
    std::sort(names.begin(), names.end());
    return names;
  };
  for (const std::string name : {"status-small", "status-deinstall", "status-ubuntu-18.04"}) {
    CAPTURE(name);
    space.write("dpkg/status", sample("dpkg/" + name));
    const Run query = space.shell(
        "dpkg-query --admindir=dpkg -W -f '${db:Status-Status} ${Package}=${Version}\\n' | sed -n 's/^installed //p' | "
        "LC_ALL=C sort");
    CHECK(listed(read_dpkg_status(sample("dpkg/" + name))) == words(query.out));
  }
  // Debian's rpm is built without this format.
  const Strings suse = listed(read_rpm_database(sample("rpm/ndb-sle15/Packages.db")));
  CHECK(suse.size() == 35);
  CHECK(has(suse, "glibc=2.31-9.3.2"));
  for (const auto& [name, backend] : Files{{"sqlite-cbl-mariner-2.0/rpmdb.sqlite", "sqlite"},

                                           {"bdb-libuuid/Packages", "bdb_ro"},
                                           {"bdb-epoch/Packages", "bdb_ro"}}) {
    CAPTURE(name);
    space.write(name, sample("rpm/" + name));
    const Run query =
        space.shell("rpm --define '_db_backend " + backend + "' --dbpath $PWD/" + std::string(before(name, "/")) +
                    " --nodigest --nosignature -qa --queryformat '%{NAME}=%{EVR}\\n' | LC_ALL=C sort");
    CHECK(!query.out.empty());
    CHECK(listed(read_rpm_database(sample("rpm/" + name))) == words(query.out));
  }
}

}  // namespace gpuvet::test
