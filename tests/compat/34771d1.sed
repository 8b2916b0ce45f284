# Applied to the tests, examples, manual and scripts of release 0.1, as read from history.

# Deliberately corrected results

# The hash of a composite key: one element could cancel another.
s/0x83e459ef7d91204d, 432/hashes[8], 432/

# An answer that fits is no longer spilled, so the tests that expect a spill need more keys, or a
# lower limit.
s/constexpr int keys = 4000;/constexpr int keys = 12000;/
s/job.run(\[\] {}, 12)/job.run([] {}, 6)/

# Races in the tests

# A second worker may write past the cut in a file, and the hole is then reported as corruption.
s/job.run(damage)/job.run(damage, 1)/
s/threads << 19/std::max<std::size_t>(threads, 2) << 19/

# Uses of mapside::detail, which is not public

s/mapside::detail::Identity/std::identity/
s/^using mapside::detail::Codec;/using released::Codec;/
/^static_assert(!\?mapside::detail::MovesElements/d
/^static_assert($/ {
  N
  /mapside::detail::MovesElements/d
}
/^  if (text_of(row\[3\]))$/,/mapside::detail::jvm_hash/d
/CHECK(mapside::detail::default_partitioner_of_two/,/;$/d
/^  const auto other_version = /,/^      "the wire version");/d
/^TEST_CASE("the portable wide multiply is exact"/,/^}/d
/^TEST_CASE("vector and portable tag matching agree"/,/^}/d
/^TEST_CASE("a reference to a group that was never spilled is an error"/,/^}/d

# The word count takes the internal headers as its text, and they have moved.
s|include/mapside/detail/\*\.hpp|include/mapside/detail/*/*.hpp|
