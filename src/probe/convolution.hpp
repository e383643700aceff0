// A 3x3 cross-correlation with a border of 1, and its two gradients, worked out on the CPU.
#pragma once

#include <vector>

namespace imgcheck {

/// Images are NCHW and square, and there are as many filters as channels.
struct Convolution {
  static constexpr int kFilter = 3;

  Convolution(int image_count, int channel_count, int image_side);

  int images;
  int channels;
  int side;
  std::vector<float> input;
  std::vector<float> filter;
  std::vector<float> output_gradient;
  std::vector<float> output;
  std::vector<float> input_gradient;
  std::vector<float> filter_gradient;

 private:
  void add_tap(int in_plane, int out_plane, int weight, int down, int across);
};

}  // namespace imgcheck
