#include "cli/run.hpp"

int main(int argc, char** argv) { return imgcheck::run({argv + (argc > 0 ? 1 : 0), argv + argc}); }
