#include "probe/convolution.hpp"

#include <algorithm>

#include "probe/driver.hpp"

namespace imgcheck {

Convolution::Convolution(int image_count, int channel_count, int image_side)
    : images(image_count),
      channels(channel_count),
      side(image_side),
      input(small_numbers(images * channels * side * side, 1)),
      filter(small_numbers(channels * channels * kFilter * kFilter, 2)),
      output_gradient(small_numbers(input.size(), 3)),
      output(input.size()),
      input_gradient(input.size()),
      filter_gradient(filter.size()) {
  constexpr int kTaps = kFilter * kFilter;
  for (int image = 0; image < images; ++image) {
    for (int weight = 0; weight < channels * channels * kTaps; ++weight) {
      add_tap(image * channels + weight / kTaps % channels,
              image * channels + weight / kTaps / channels, weight, weight % kTaps / kFilter - 1,
              weight % kFilter - 1);
    }
  }
}

void Convolution::add_tap(int in_plane, int out_plane, int weight, int down, int across) {
  for (int row = std::max(0, -down); row < std::min(side, side - down); ++row) {
    for (int column = std::max(0, -across); column < std::min(side, side - across); ++column) {
      const int in = (in_plane * side + row + down) * side + column + across;
      const int out = (out_plane * side + row) * side + column;
      output[out] += input[in] * filter[weight];
      input_gradient[in] += output_gradient[out] * filter[weight];
      filter_gradient[weight] += output_gradient[out] * input[in];
    }
  }
}

}  // namespace imgcheck
