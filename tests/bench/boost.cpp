// SPDX-License-Identifier: MIT
#include <boost/bloom.hpp>
#include <iterator>
#include <string_view>

#include "boost.h"

namespace
{

boost::bloom::filter<std::string_view, 1, boost::bloom::fast_multiblock64<8>> filter;

/* Iterates over the same key buffer that libkbloom receives. */
struct key_iterator {
	using iterator_category = std::forward_iterator_tag;
	using value_type = std::string_view;
	using difference_type = std::ptrdiff_t;
	using pointer = const value_type *;
	using reference = const value_type &;

	value_type key;
	const uint32_t *sizes;
	size_t index, count;

	reference operator*() const
	{
		return key;
	}
	bool operator==(const key_iterator &other) const
	{
		return index == other.index;
	}

	key_iterator &operator++()
	{
		index++;
		key = { key.data() + key.size(),
			sizes && index < count ? sizes[index] : key.size() };
		return *this;
	}

	key_iterator operator++(int)
	{
		key_iterator before = *this;

		++*this;
		return before;
	}
};

} // namespace

void boost_create(size_t elements, double rate)
{
	filter = decltype(filter)(elements, rate);
}

size_t boost_run(bool add, bool bulk, const struct kbloom_keys *keys, uint8_t *results)
{
	key_iterator next = {
		{ static_cast<const char *>(keys->data),
		  keys->sizes ? keys->sizes[0] : keys->size },
		keys->sizes,
		0,
		keys->count,
	};
	const key_iterator end = { {}, nullptr, keys->count, keys->count };
	size_t positive = 0;

	if (bulk && add) {
		filter.insert(next, end);
	} else if (bulk) {
		filter.may_contain(next, end, [&](std::string_view, bool present) {
			*results++ = present;
			positive += present;
		});
	} else if (add) {
		for (; next != end; ++next)
			filter.insert(*next);
	} else {
		for (; next != end; ++next)
			positive += filter.may_contain(*next);
	}
	return positive;
}
