// Seeded web traffic, skewed as real traffic is.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "../support/data.hpp"

namespace clicks {

struct Hit {
  std::int64_t user;
  std::int32_t site, region, width;
  std::int16_t advert, engine;  // 0 for none.
  std::string url, phrase, model;
};

// Words that follow from the number, up to the given length.
inline std::string with_words(std::string text, std::uint64_t number, std::size_t length,
                              char gap) {
  text.reserve(length + 11);
  for (number = random_word(number); text.size() < length; number = scramble(number)) {
    for (std::uint64_t letters = number, left = 3 + number % 8; left != 0; --left)
      text += static_cast<char>('a' + (letters /= 26) % 26);
    text += gap;
  }
  text.resize(length);
  text.back() = 'x';
  return text;
}

// A site's pages have Zipf popularity, as the sites do. Users come in bursts, mostly to one site.
// One hit in seven has a search phrase, and one user in four a phone.
inline std::vector<Hit> generate(std::size_t rows) {
  Random random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): runs must repeat.
  auto sites = zipf(5000);
  auto pages = zipf(20000);
  auto phrases = zipf(rows / 4 + 1);
  auto regions = zipf(3000);
  auto models = zipf(160);
  auto small = zipf(18);

  std::vector<Hit> users(rows / 4 + 1);
  for (Hit& user : users) {
    user.user = static_cast<std::int64_t>(random() >> 1);
    user.region = static_cast<std::int32_t>(regions(0, random));
    user.width = static_cast<std::int32_t>(320 + random() % 2240);
    if (random() % 4 != 0) continue;
    const std::uint64_t model = models(0, random);
    user.model = with_words(std::to_string(model) + ' ', model, 6 + model % 9, ' ');
  }

  std::vector<Hit> hits;
  hits.reserve(rows);
  while (hits.size() < rows) {
    Hit hit = users[random() % users.size()];
    hit.site = static_cast<std::int32_t>(sites(0, random));
    do {
      if (random() % 4 == 0) hit.site = static_cast<std::int32_t>(sites(0, random));
      const auto site = static_cast<std::uint64_t>(hit.site);
      const std::uint64_t page = site << 32 | pages(0, random);
      hit.url = with_words(with_words("https://", site, 14 + site % 5, '.') + ".com/", page,
                           30 + scramble(page) % 101, '/');
      const bool searched = random() % 7 == 0;
      const std::uint64_t phrase = searched ? phrases(0, random) : 0;
      hit.phrase = searched ? with_words({}, phrase, 8 + scramble(phrase) % 50, ' ') : "";
      hit.engine = static_cast<std::int16_t>(searched ? 1 + small(0, random) : 0);
      hit.advert = static_cast<std::int16_t>(random() % 20 == 0 ? 1 + small(0, random) : 0);
      hits.push_back(hit);
    } while (hits.size() < rows && random() % 4 != 0);
  }
  return hits;
}

}  // namespace clicks
