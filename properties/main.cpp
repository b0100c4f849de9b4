#include "properties/onednn/suite.hpp"

int main(int argc, char** argv) { return diffdnn::run_properties(argc, argv, diffdnn::onednn_properties()); }
