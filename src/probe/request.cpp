#include "probe/request.hpp"

#include "util/packed_fields.hpp"

namespace imgcheck {

// Only what the probe acts on is sent.

template <typename Io>
void fields(Io& io, FatbinLoadTest& v) {
  io("path", v.path);
  io("offset", v.range.offset);
  io("size", v.range.size);
}

template <typename Io>
void fields(Io& io, LibraryLoadTest& v) {
  io("name", v.name);
  io("files", v.files);
}

template <typename Io>
void fields(Io& io, ProbePlan& v) {
  io("fatbins", v.fatbins);
  io("library_sets", v.library_sets);
}

template <typename Io>
void fields(Io& io, ProbeRequest& v) {
  io("plans", v.plans);
  io("is_full", v.is_full);
  io("tests_memory", v.tests_memory);
  io("soak_seconds", v.soak_seconds);
  io("expected_libraries", v.expected_libraries);
}

void send_request(Channel& channel, const ProbeRequest& request) {
  // A head start is short, and must not wait until the parent next listens.
  if (!request.expected_libraries.empty()) return channel.send(pack(request));
  channel.post(pack(request));
}

namespace {

ProbeRequest receive_request(Channel& channel) {
  const auto message = channel.receive();
  ProbeRequest request = message ? unpack<ProbeRequest>(*message) : ProbeRequest();
  for (auto& [gpu, plan] : request.plans) plan.library_sets.resize(1);
  return request;
}

}  // namespace

const std::vector<LibraryLoadTest>& Requests::await_expected_libraries() {
  std::call_once(has_first_, [&] { first_ = receive_request(channel_); });
  return first_.expected_libraries;
}

const ProbeRequest& Requests::await_plans() {
  if (await_expected_libraries().empty()) return first_;
  std::call_once(has_plans_, [&] { plans_ = receive_request(channel_); });
  return plans_;
}

}  // namespace imgcheck
