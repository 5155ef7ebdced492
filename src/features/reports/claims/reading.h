#pragma once

#include "features/reports/claims/binding/binding.h"

namespace assay::reports::claims {

// One thing that a figure or a relation may be saying: a typed claim.
struct Reading {
  const Binding* binding = nullptr;
  Quantity quantity;
  double factor = 1;  // From the quantity's value to the figure's unit.
  int direction = 1;  // The sign that the value must have. 0 is either.
  bool names_metric = false;
  bool is_likeliest = false;  // Whether it is the first for its dataset and metric.
};

// Whether a value, in the figure's unit, is what the figure says at its own precision.
bool agrees(const Stated& stated, int direction, double value);

// One quantity for each row of a list: "North and South grew" is said of both.
std::vector<Quantity> each_listed(const Binding& binding, const Clause& clause,
                                  const Quantity& quantity);

// By how many powers of ten two sizes differ.
double orders_apart(double first, double second);

// The value as the figure would have it, with its unit.
std::string written_like(const Figure& figure, double value);
// A quantity's value as a reader would expect it.
std::string written_plainly(const Binding& binding, const Quantity& quantity, double value);

// What may turn the quantity's value into the unit of the figure at `term`. None if they differ in
// kind, as a percentage and a count do.
std::vector<double> factors_for(const Binding& binding, const Quantity& quantity, std::size_t term);
// Whether the figure at `term` could be a value of the measure.
bool suits(const Sentence& sentence, std::size_t term, const Measure& measure);

}  // namespace assay::reports::claims
