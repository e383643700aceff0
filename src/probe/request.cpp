#include "probe/request.hpp"

namespace imgcheck {

void send_request(Channel& channel, const ProbeRequest& request) {
  for (const auto& [index, plan] : request.plans) {
    const std::string gpu = std::to_string(index);
    for (const FatbinLoadTest& test : plan.fatbins)
      channel.post({"fatbin", gpu, test.path, std::to_string(test.range.offset),
                    std::to_string(test.range.size)});
    for (const LibraryLoadTest& test :
         plan.library_sets.empty() ? std::vector<LibraryLoadTest>() : plan.library_sets.front()) {
      Strings message = {"library", gpu, test.name};
      message.insert(message.end(), test.files.begin(), test.files.end());
      channel.post(message);
    }
  }
  channel.post({"go", request.is_full ? "full" : "", request.tests_memory ? "memory" : "",
                std::to_string(request.soak_seconds)});
}

ProbeRequest receive_request(Channel& channel) {
  ProbeRequest request;
  for (std::optional<Strings> message; (message = channel.receive());) {
    const Strings& fields = *message;
    if (fields.at(0) == "go")
      return {std::move(request.plans), !fields.at(1).empty(), !fields.at(2).empty(),
              std::stod(fields.at(3))};
    ProbePlan& plan = request.plans[std::stoi(fields.at(1))];
    plan.library_sets.resize(1);
    if (fields[0] == "fatbin")
      plan.fatbins.push_back(
          {.path = fields.at(2), .range = {std::stoull(fields.at(3)), std::stoull(fields.at(4))}});
    if (fields[0] == "library")
      plan.library_sets.front().push_back({fields.at(2), {fields.begin() + 3, fields.end()}});
  }
  return request;
}

}  // namespace imgcheck
