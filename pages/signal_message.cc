#include "pages/signal_message.h"

#include <stdexcept>

#include "workunits/signals/exports/signal_fields.h"

namespace chirpgrid::pages {
namespace {

void set_signal_field(const std::string& name, const Json& value, v1::SiteSignal& out) {
  using google::protobuf::FieldDescriptor;
  const FieldDescriptor* field = v1::SiteSignal::descriptor()->FindFieldByName(name);
  if (field == nullptr) throw std::logic_error("SiteSignal lacks the export's field " + name);
  if (value.is_null()) return;
  const google::protobuf::Reflection& setter = *v1::SiteSignal::GetReflection();
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_UINT32:
      return setter.SetUInt32(&out, field, value.get<uint32_t>());
    case FieldDescriptor::CPPTYPE_UINT64:
      return setter.SetUInt64(&out, field, value.get<uint64_t>());
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return setter.SetDouble(&out, field, value.get<double>());
    case FieldDescriptor::CPPTYPE_BOOL:
      return setter.SetBool(&out, field, value.get<bool>());
    default:
      if (!field->is_repeated()) return setter.SetString(&out, field, value.get<std::string>());
      for (const Json& one : value) setter.AddString(&out, field, one.get<std::string>());
  }
}

}  // namespace

void copy_signal(const SignalRow& row, v1::SiteSignal& out) {
  const Json fields = signal_json(row);
  for (const auto& field : fields.items()) set_signal_field(field.key(), field.value(), out);
  if (row.start) out.set_start_unix_s(row.start->time_since_epoch().count());
}

v1::SignalList signal_list(std::span<const SignalRow> rows) {
  v1::SignalList list;
  for (const SignalRow& row : rows) copy_signal(row, *list.add_signals());
  return list;
}

}  // namespace chirpgrid::pages
