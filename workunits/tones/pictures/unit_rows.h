// A unit's rows as powers over the noise, whether they hold voltages or a filterbank's powers.

#pragma once

#include <memory>
#include <vector>

#include "workunits/signals/searched_unit.h"
#include "workunits/tones/plan/plan.h"

namespace chirpgrid::tones {

struct RowRequest {
  int row = 0;
  double middle_bin = 0;  // It need not be whole.
  int reach = 0;          // Bins either way.
  double bins_a_row = 0;  // The drift that is taken out.
};

class UnitRows {
 public:
  virtual ~UnitRows() = default;

  // Gives 2 * reach + 1 powers. Beyond the unit's bins they are mean noise.
  [[nodiscard]] virtual std::vector<double> powers(const RowRequest& request) const = 0;
  // The bins that a tone with that drift still covers.
  [[nodiscard]] virtual double smear(double bins_a_row) const = 0;
  // The standard deviation of the noise in one bin.
  [[nodiscard]] virtual double scatter() const = 0;
};

// Both must outlive it.
std::unique_ptr<UnitRows> rows_of(const Plan& plan, const SignalToDraw& source);

}  // namespace chirpgrid::tones
