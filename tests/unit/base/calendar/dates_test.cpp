#include "base/calendar/dates.h"

#include "support/property.h"

namespace assay {
namespace {

Moment at(std::string_view text) {
  return *parse_date(text, {}).value().start;
}

// It is Friday evening in UTC, and Saturday morning in Tokyo.
std::string period(std::string_view text, std::string_view zone = "UTC") {
  const auto span = parse_period(text, {Zone::named(zone).value(), at("2024-05-31T20:15:00")});
  return span ? span->start->text() + " to " + span->end->text() : "nothing";
}

TEST(Dates, RelativeRangesAreWholeUnitsWithoutTheCurrentOne) {
  EXPECT_EQ(period("today"), "2024-05-31 00:00:00 to 2024-06-01 00:00:00");
  EXPECT_EQ(period("Yesterday", "Asia/Tokyo"), period("today"));
  EXPECT_EQ(period("this week"), "2024-05-27 00:00:00 to 2024-06-03 00:00:00");
  EXPECT_EQ(period("last quarter"), "2024-01-01 00:00:00 to 2024-04-01 00:00:00");
  EXPECT_EQ(period("last 3 months"), "2024-02-01 00:00:00 to 2024-05-01 00:00:00");
  EXPECT_EQ(period("next 2 days"), "2024-06-01 00:00:00 to 2024-06-03 00:00:00");
  EXPECT_EQ(period("last 2 hours"), "2024-05-31 18:00:00 to 2024-05-31 20:00:00");
  EXPECT_EQ(period("from 3 months ago to now"), "2024-02-29 00:00:00 to 2024-06-01 00:00:00");
  EXPECT_EQ(period("from 1 hour ago to now"), "2024-05-31 19:00:00 to 2024-05-31 21:00:00");
  EXPECT_EQ(period("from 2024-05-30 to 2 days from now"),
            "2024-05-30 00:00:00 to 2024-06-03 00:00:00");
}

TEST(Dates, AnOffsetNamesAnInstant) {
  EXPECT_EQ(period("2024-01-01T00:00:00Z", "Asia/Tokyo"),
            "2024-01-01 09:00:00 to 2024-01-01 09:00:00.001");
}

TEST(Dates, WhatIsUnclearIsNotGuessed) {
  for (const char* text :
       {"", "to", "from today", "01/02/2024", "2024-02-30", "2024", "last 0 days", "last -1 days",
        "last 999999 years", "this 2 days", "last fortnight", "2024-01-01T25:00"})
    EXPECT_EQ(period(text), "nothing") << text;
  for (const char* name :
       {"", "CET", "Mars/Olympus", "/etc/localtime", "Europe/../UTC", "Fixed/UTC+01:00:00"})
    EXPECT_FALSE(Zone::named(name)) << name;
}

TEST(Dates, ADayThatSkipsMidnightStartsWhenItsClocksDo) {
  EXPECT_EQ(Zone::named("America/Santiago")->to_utc(at("2024-09-08")).text(),
            "2024-09-08 04:00:00");
}

TEST(Dates, PeriodsFollowOneAnotherWithoutGaps) {
  test::check_property([] {
    const Moment moment =
        at("1950-01-01") + Interval::of(Grain::kMinute, test::any_between(0, 60'000'000));
    const auto grain = static_cast<Grain>(
        test::any_between(static_cast<int>(Grain::kSecond), static_cast<int>(Grain::kYear)));
    const Moment next = moment.start_of_next(grain);
    RC_ASSERT(moment.start_of(grain) <= moment && moment < next);
    RC_ASSERT(next.start_of(grain) == next);
    RC_ASSERT((next + Interval::of(Grain::kMicrosecond, -1)).start_of(grain) ==
              moment.start_of(grain));
  });
}

}  // namespace
}  // namespace assay
