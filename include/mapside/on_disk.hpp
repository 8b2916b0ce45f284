// OnDisk: the place for data that may not fit in memory.
//
//   reduce_by_key(records, std::plus<>{}, OnDisk{.memory_limit = 64 << 20, .directory = dir})
//
// Operations then return a Streamed, and groups are StreamedGroups.
#pragma once

#include "detail/disk/disk_place.hpp"
#include "serializer.hpp"
#include "streamed.hpp"
#include "streamed_group.hpp"
