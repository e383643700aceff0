#include "probe/request.hpp"

namespace imgcheck {

void send_orders(Channel& channel, const Orders& orders) {
  for (const auto& [index, plan] : orders.plans) {
    const std::string gpu = std::to_string(index);
    for (const FatbinTrial& trial : plan.fatbins)
      channel.post({"fatbin", gpu, trial.path, std::to_string(trial.range.offset),
                    std::to_string(trial.range.size)});
    for (const LibraryTrial& trial :
         plan.stacks.empty() ? std::vector<LibraryTrial>() : plan.stacks.front()) {
      Strings message = {"library", gpu, trial.name};
      message.insert(message.end(), trial.files.begin(), trial.files.end());
      channel.post(message);
    }
  }
  channel.post({"go", orders.is_full ? "full" : "", orders.tests_memory ? "memory" : "",
                std::to_string(orders.soak_seconds)});
}

Orders receive_orders(Channel& channel) {
  Orders orders;
  for (std::optional<Strings> message; (message = channel.receive());) {
    const Strings& fields = *message;
    if (fields.at(0) == "go")
      return {std::move(orders.plans), !fields.at(1).empty(), !fields.at(2).empty(),
              std::stod(fields.at(3))};
    ProbePlan& plan = orders.plans[std::stoi(fields.at(1))];
    plan.stacks.resize(1);
    if (fields[0] == "fatbin")
      plan.fatbins.push_back(
          {.path = fields.at(2), .range = {std::stoull(fields.at(3)), std::stoull(fields.at(4))}});
    if (fields[0] == "library")
      plan.stacks.front().push_back({fields.at(2), {fields.begin() + 3, fields.end()}});
  }
  return orders;
}

}  // namespace imgcheck
