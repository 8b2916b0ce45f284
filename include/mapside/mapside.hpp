// Everything except mpi.hpp, cereal.hpp, arrow.hpp, saved.hpp, csv.hpp and live.hpp.
#pragma once

// These come first because clang prints the chain of includes before each of their messages.
// clang-format off
#include "detail/keep/views.hpp"
#include "detail/keep/losses.hpp"
#include "detail/input/callbacks.hpp"
#include "detail/input/record_checks.hpp"
// clang-format on

#include "aggregates.hpp"
#include "append_only_map.hpp"
#include "by_key.hpp"
#include "columns.hpp"
#include "combine_by_key.hpp"
#include "compact_buffer.hpp"
#include "decimal.hpp"
#include "distinct.hpp"
#include "group_ids.hpp"
#include "in_memory.hpp"
#include "inputs.hpp"
#include "join.hpp"
#include "key_traits.hpp"
#include "lines.hpp"
#include "on_disk.hpp"
#include "partitioned.hpp"
#include "partitioner.hpp"
#include "range_partitioner.hpp"
#include "scan_by_key.hpp"
#include "sort_by_key.hpp"
#include "spark_partitioner.hpp"
#include "top_by_value.hpp"
#include "version.hpp"
#include "windows.hpp"
