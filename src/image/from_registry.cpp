// An image in a registry.

#include "image/locators.hpp"
#include "image/store.hpp"
#include "registry/client.hpp"

namespace imgcheck {
namespace {

class RegistryStore final : public Store {
 public:
  RegistryStore(const Reference& reference, const ReadSettings& settings)
      : Store(settings, settings.new_limits()),
        client_(reference, settings.registry, limits()),
        tag_(reference.tag) {}

 private:
  Opened open(const Blob& blob, Part part) override {
    return {client_.get((part == Part::manifest ? "manifests/" : "blobs/") +
                            (blob.digest.empty() ? tag_ : blob.digest),
                        blob.size),
            ""};
  }

  RegistryClient client_;
  std::string tag_;
};

}  // namespace

Located locate_in_registry(const std::string& rest, const ReadSettings& settings) {
  const Reference parsed = parse_reference(rest);
  const auto store = std::make_shared<RegistryStore>(parsed, settings);
  const Json top = parse_json_or_null(store->document({parsed.digest}, Store::Part::manifest));
  if (!top.is_object()) throw Error(parsed.host + " answers with something that is not a manifest");
  return locate_image(store, top);
}

}  // namespace imgcheck
