// A tar or zip file, read once. Whether it holds an image is known only at its end, where `docker
// save` puts the manifest, so members are taken by their names: those that could be parts of an
// image are set aside, and the rest are files.

#include "locate/locators.hpp"

#include <unistd.h>
#include "disk/disk_file.hpp"
#include "image/store.hpp"
#include "locate/kind_of_file.hpp"
#include "stream/decompress.hpp"
#include "stream/digest.hpp"
#include "stream/zip.hpp"
#include "util/format.hpp"
#include "util/path.hpp"

namespace imgcheck {
namespace {

bool is_named_like_image_part(const std::string& path) {
  const std::string_view top = split(std::string_view(path).substr(1), "/.").front();
  return path == "/manifest.json" || path == "/index.json" || path.starts_with("/blobs/sha") ||
         is_digest(top) || is_digest("sha256:" + std::string(top));
}

/// conda's newer packages are a zip of two tar files, and a .deb holds its files as one too.
bool is_part_of_package(const std::string& path, bool is_deb) {
  return parent_path(path) == "/" &&
         (is_deb ? path.starts_with("/data.tar")
                 : matches_any({"/pkg-*.tar.zst", "/info-*.tar.zst"}, path));
}

bool starts_layer(std::string_view head) { return starts_tar(head) || starts_compressed(head); }

class ArchiveStore final : public Store {
 public:
  /// With a `file`, layers that lie in it as they are can wait until they are asked for.
  ArchiveStore(const ReadSettings& settings, std::shared_ptr<ReadLimits> limits,
               const OpenFile* file)
      : Store(settings, std::move(limits)), file_(file != nullptr ? dup(file->fd()) : -1) {}

  /// Set where the archive holds a disk.
  std::optional<OpenFile> disk;

  /// Gives the members that are files, or nothing when the archive holds an image or a disk.
  std::optional<Layer> read(Archive& archive) {
    LayerBuilder files(settings(), limits());
    bool is_deb = false;
    while (const auto member = archive.next()) {
      const std::string path = normal_path(member->path);
      if (archive.count() == 1) is_deb = path == "/debian-binary";
      // Google exports a disk so.
      if (archive.count() == 1 && path == "/disk.raw") {
        disk = copy_disk(archive, member->size, settings());
        return std::nullopt;
      }
      if (is_named_like_image_part(path) && member->kind != MemberKind::directory) {
        add_file_or_part(path, *member, archive, files);
      } else if (is_part_of_package(path, is_deb)) {
        add_inner(archive, files);
      } else {
        files.add(*member, archive);
      }
    }
    const bool has_blobs = std::any_of(parts_.begin(), parts_.end(), [](const auto& part) {
      return part.first != "/manifest.json" && part.first != "/index.json";
    });
    if (has_blobs && (has_file("/manifest.json") || has_file("/index.json"))) return std::nullopt;
    if (!archive.was_complete())
      throw Damage("it is cut short: the end of the tar file is missing");
    if (has_layers_)
      throw Error("it has the layers of an image, and no manifest.json or index.json");
    return files.finish();
  }

  bool has_file(const std::string& path) const { return parts_.contains(path); }

  bool lacks(const Blob& blob) const override {
    return std::ranges::none_of(places_in_layout(blob),
                                [&](const std::string& path) { return has_file(path); });
  }

  Layer layer(const Blob& blob) override {
    const SetAside& part = find(blob);
    if (!part.layer) return Store::layer(blob);
    if (part.digest != blob.digest)
      throw Error(text("its digest is wrong: it is {}", short_digest(part.digest)));
    return part.layer;
  }

 private:
  struct SetAside {
    std::string link;
    std::optional<Range> range;
    std::string bytes;
    Layer layer;
    std::string digest;
    /// It matters only if the image that is chosen has this layer.
    std::string problem;
  };

  /// Build caches also name directories by a hash, so a member's first bytes have the last word.
  void add_file_or_part(const std::string& path, const ArchiveMember& member, Archive& archive,
                        LayerBuilder& files) {
    const auto offset = archive.offset();
    std::string head(Capture::kPreviewSize, '\0');
    head.resize(archive.fill(head));
    RestartedStream contents(head, archive);
    if (!head.empty() && !starts_layer(head) &&
        settings().capture.wants_content(path, head, member.size)) {
      files.add(member, contents);
      return;
    }
    has_layers_ = has_layers_ || starts_layer(head);
    set_aside(path, member, offset, contents);
    // A hard link between two layers has no place among the files.
    if (member.kind != MemberKind::hard_link) files.add_without_contents(member);
  }

  void set_aside(const std::string& path, const ArchiveMember& member,
                 std::optional<std::uint64_t> offset, Stream& contents) {
    constexpr std::uint64_t kLargestDocument = 1 << 20;
    SetAside& part = parts_[path] = {};
    if (member.kind != MemberKind::file) {
      part.link = normal_path(member.kind == MemberKind::link
                                  ? join_path(parent_path(path), member.link_target)
                                  : member.link_target);
    } else if (offset) {
      part.range = {*offset, member.size};
    } else if (member.size <= kLargestDocument) {
      part.bytes = contents.read_all(1);
    } else {
      read_now(path, contents, part);
    }
    limits().count_entry(path.size() + part.bytes.size() + sizeof part);
  }

  void read_now(const std::string& path, Stream& contents, SetAside& part) {
    Blob blob{digest_in_path(path)};
    blob.is_digest_of_contents = blob.digest.empty();
    if (const std::string named = "sha256:" + path.substr(1, 64);
        path.ends_with(named.substr(7) + ".tar") && is_digest(named))
      blob.digest = named;
    try {
      part.layer = read_layer(contents, blob, kNeverTheSame);
      part.digest = blob.digest;
    } catch (const Error& error) {
      part.problem = error.what();
    }
  }

  void add_inner(Archive& outer, LayerBuilder& files) {
    ReadAhead stored(outer, 4);
    const auto contents = decompressed(stored, limits());
    ReadAhead pieces(*contents, 32);
    Archive inner(pieces, limits());
    files.add_all(inner);
    pieces.drain();
  }

  const SetAside& find(const Blob& blob) const {
    for (const std::string& path : places_in_layout(blob)) {
      auto part = parts_.find(path);
      if (part != parts_.end() && !part->second.link.empty()) part = parts_.find(part->second.link);
      if (part == parts_.end()) continue;
      if (!part->second.problem.empty()) throw Error(part->second.problem);
      return part->second;
    }
    throw Error("it is missing from the archive");
  }

  Opened open(const Blob& blob, Part /*part*/) override {
    const SetAside& part = find(blob);
    if (!part.range) return {std::make_unique<MemoryStream>(part.bytes), kNeverTheSame};
    return {
        std::make_unique<FileStream>(file_.get(), part.range->offset, part.range->size, limits()),
        text("{} {}", identity_of_file(file_.get()), part.range->offset)};
  }

  Descriptor file_;
  std::map<std::string, SetAside> parts_;
  bool has_layers_ = false;
};

std::optional<Layer> read_stream(Stream& stream, ArchiveStore& store) {
  ReadAhead stored(stream, 8);
  if (stored.start().empty()) throw Error("it is empty");
  const auto contents = decompressed(stored, store.limits());
  ReadAhead pieces(*contents, 32);
  if (!starts_archive(pieces.start()) && starts_disk(pieces.start())) {
    store.disk = copy_disk(pieces, store.settings());
    return std::nullopt;
  }
  if (!starts_archive(pieces.start()))
    throw Error("it is not a tar or zip file: it seems to hold " +
                describe_kind_of_file("", pieces.start()) + hint_for_file("", pieces.start()));
  Archive archive(pieces, store.limits());
  auto files = store.read(archive);
  pieces.drain();
  return files;
}

std::optional<Layer> read_file(const OpenFile& file, ArchiveStore& store) {
  std::optional<Layer> files = recall_file(file, store.settings());
  if (files) return files;
  FileStream stream(file.fd(), 0, file.size(), store.limits());
  store.limits().expect(file.size());
  if (const std::string head = file.head(1024); starts_archive(head)) {
    Archive archive(stream, store.limits());
    files = store.read(archive);
    // libarchive takes a damaged entry of the directory for its end.
    if (starts_zip(head) && read_zip_directory(file).size() > archive.count())
      throw Damage("its zip directory lists members that cannot be read");
  } else {
    files = read_stream(stream, store);
  }
  if (files) remember_file(file, *files, store.settings());
  return files;
}

Located locate_in_store(const std::shared_ptr<ArchiveStore>& store,
                        const std::optional<Layer>& files, const std::string& wanted) {
  if (files) return already_open(open_files(*files, store->settings()));
  if (store->disk) return locate_in_disk(std::move(*store->disk), store->settings());
  return locate_in_layout(
      store, [&](const std::string& path) { return store->has_file(path); }, wanted);
}

}  // namespace

Located locate_in_archive(const OpenFile& file, const std::string& wanted,
                          const ReadSettings& settings) {
  const auto store = std::make_shared<ArchiveStore>(settings, settings.new_limits(), &file);
  return locate_in_store(store, read_file(file, *store), wanted);
}

Layer read_package(const OpenFile& file, const ReadSettings& settings) {
  ArchiveStore store(settings, settings.new_limits(), &file);
  if (const auto files = read_file(file, store)) return *files;
  throw Error("it is an image, and not a package");
}

Located locate_in_stream(Stream& stream, const std::string& wanted, const ReadSettings& settings,
                         const std::shared_ptr<ReadLimits>& limits) {
  const auto store = std::make_shared<ArchiveStore>(settings, limits, nullptr);
  return locate_in_store(store, read_stream(stream, *store), wanted);
}

}  // namespace imgcheck
