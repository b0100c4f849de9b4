#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "core/batch/sink.hpp"

namespace diffdnn {

// In bytes, with continuation lines joined.
inline constexpr std::size_t kMaxLineLength = 1 << 20;

// The lines of a stream, whether they end in LF, CRLF or CR. Byte-order marks go, and so do the odd spaces,
// dashes and quotes that browsers and editors put in pasted text.
class TextLines {
 public:
  // All three outlive this. A line past the limit, or a stream that is not text, is reported to the sink.
  TextLines(std::istream& stream, std::string_view name, const CaseSink& sink)
      : bytes_(stream.rdbuf()), place_{.file = name}, sink_(&sink) {}

  // False at the end.
  bool next(std::string& line);
  // Of the latest line.
  const Place& place() const { return place_; }

 private:
  int take_byte();

  std::streambuf* bytes_;
  Place place_;
  const CaseSink* sink_;
  bool after_return_ = false;
  bool ended_ = false;
};

}  // namespace diffdnn
