#include "checks/augmented.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "base/text.h"
#include "checks/arrangement.h"

namespace dsvalidate {
namespace {

constexpr std::size_t kExportHashDigits = 32;

/// "a_png_jpg" is a.png, exported twice.
std::string_view without_formats(std::string_view photo) {
  for (;;) {
    const std::size_t mark = photo.find_last_of("_-.");
    if (mark == std::string_view::npos) return photo;
    const auto is_ending = [&](std::string_view format) {
      return equal_ignoring_case(photo.substr(mark + 1), format);
    };
    if (std::ranges::none_of(std::array{"jpg", "jpeg", "png", "bmp", "webp"}, is_ending)) return photo;
    photo = photo.substr(0, mark);
  }
}

/// Whether a name holds a hash or a UUID, which two photos do not come by separately. A date is none.
bool holds_random_id(std::string_view photo) {
  std::size_t digits = 0;
  std::size_t letters = 0;
  for (const char c : photo) {
    if (c == '-') continue;
    if (!ascii::is_hex_digit(c)) digits = letters = 0;
    if (ascii::is_hex_digit(c)) ++(ascii::is_digit(c) ? digits : letters);
    if (digits + letters >= kExportHashDigits && std::min(digits, letters) >= 5) return true;
  }
  return false;
}

/// Holds each image against its namesakes in other splits, and against photos of other names. Those strangers
/// show how well boxes agree by chance in this very dataset: under a fixed camera, they always do.
class NamesakeSearch {
 public:
  explicit NamesakeSearch(std::span<const ExportedImage> images) : images_(images), order_(images.size()) {
    std::iota(order_.begin(), order_.end(), 0U);
    std::ranges::stable_sort(order_, {}, [&](std::uint32_t i) { return images_[i].name.photo; });
    for (auto start = order_.begin(); start != order_.end();) {
      const auto end = std::find_if(start, order_.end(), [&](std::uint32_t i) {
        return images_[i].name.photo != images_[*start].name.photo;
      });
      names_by_class_[class_of(arrangement_of(*start))].push_back(names_.size());
      names_.emplace_back(start, end);
      start = end;
    }
  }

  std::vector<AugmentedCopy> run() {
    for (std::size_t name = 0; name < names_.size(); ++name) try_name(name);
    const double least = least_bits();
    const bool names_tell = do_names_tell();
    std::vector<AugmentedCopy> copies;
    for (const Trial& trial : trials_) {
      const double bits = trial.agreement.bits;
      const bool proven = trial.leads && bits >= least;
      const bool likely = names_tell && bits > 0 && 4 * trial.beaten >= 3 * trial.kin;
      const bool named = trial.same_id && bits >= kLeastBits;
      if (proven || likely || named) {
        const bool sure = trial.agreement.whole && (named || (proven && bits >= kSureBits));
        copies.push_back({trial.image, trial.namesake, true, sure});
      } else if (trial.first_with_id) {
        copies.push_back({trial.image, *trial.first_with_id});
      }
    }
    return copies;
  }

 private:
  static constexpr double kLeastBits = 12;
  static constexpr double kSureBits = 18;
  static constexpr double kLeadBits = 2;
  static constexpr std::size_t kStrangers = 16;
  static constexpr std::size_t kMostNeighbours = 16;  // On each side. It keeps the time linear.

  struct Trial {
    std::uint32_t image = 0;
    std::uint32_t namesake = 0;  // The one that agrees best.
    Agreement agreement;
    std::optional<std::uint32_t> first_with_id;  // An image that the name alone ties it to.
    bool same_id = false;                        // The name ties it to `namesake`.
    bool leads = false;                          // No stranger comes near the namesake.
    std::size_t kin = 0;     // The strangers of its class. Only they show what the name adds to that.
    std::size_t beaten = 0;  // Of those.
    double fluke = 0;        // The bits of a stranger that leads in the same way.
  };

  Arrangement arrangement_of(std::uint32_t image) const {
    return Arrangement::unpacked(images_[image].arrangement, images_[image].objects);
  }

  /// That of the largest box.
  static std::uint16_t class_of(const Arrangement& image) {
    return image.items.empty() ? 0 : image.items[0].kind;
  }

  std::size_t stranger_count() const { return std::min(kStrangers, names_.size() - 1); }

  void try_name(std::size_t name) {
    const std::span<const std::uint32_t> group = names_[name];
    const ExportedImage& front = images_[group.front()];
    if (std::ranges::all_of(group, [&](std::uint32_t i) { return images_[i].split == front.split; })) return;
    const bool unique = holds_random_id(front.name.photo);
    const auto id_of = [&](std::uint32_t i) { return unique ? front.name.photo : images_[i].name.hash; };
    std::map<std::string_view, std::uint32_t> first_by_id;
    std::vector<std::pair<std::uint32_t, Arrangement>> members;
    for (const std::uint32_t i : group) {
      if (id_of(i).size() >= kExportHashDigits) first_by_id.try_emplace(id_of(i), i);
      members.emplace_back(i, arrangement_of(i));
    }
    // Where thousands are called "image", this brings the copies of one together.
    std::ranges::stable_sort(members, {}, [](const auto& member) {
      const std::vector<Arrangement::Item>& items = member.second.items;
      return std::pair(member.second.objects, items.empty() ? 0 : items[0].width * items[0].height);
    });
    for (std::size_t at = 0; at < members.size(); ++at) {
      const std::uint32_t image = members[at].first;
      const auto is_rival = [&](std::uint32_t i) {
        return i < image && images_[i].split != images_[image].split;
      };
      Trial trial{.image = image, .namesake = image};
      const std::size_t end = std::min(members.size(), at + kMostNeighbours + 1);
      for (std::size_t other = at - std::min(at, kMostNeighbours); other < end; ++other) {
        if (!is_rival(members[other].first)) continue;
        const Agreement found = agreement(members[other].second, members[at].second);
        if (trial.namesake != image && found.bits <= trial.agreement.bits) continue;
        trial.namesake = members[other].first;
        trial.agreement = found;
      }
      if (const auto first = first_by_id.find(id_of(image)); first != first_by_id.end()) {
        if (is_rival(first->second)) trial.first_with_id = first->second;
        trial.same_id = id_of(trial.namesake) == id_of(image);
      }
      if (trial.namesake == image && !trial.first_with_id) continue;
      // One of many namesakes is bound to come close.
      trial.agreement.bits = std::max(0.0, trial.agreement.bits - std::log2(members.size() - 1));
      hold_against(strangers_to(name, class_of(members[at].second)), members[at].second, trial);
      trials_.push_back(trial);
    }
  }

  /// One image each of other names, from all over the dataset. Those of its class come first: names such as
  /// cat_1 tell the class, and any two cats agree better than a cat and a dog.
  std::vector<Arrangement> strangers_to(std::size_t name, std::uint16_t kind) const {
    std::vector<std::size_t> chosen;
    const auto choose = [&](std::size_t other) {
      if (other != name && chosen.size() < stranger_count() && std::ranges::count(chosen, other) == 0)
        chosen.push_back(other);
    };
    if (const auto found = names_by_class_.find(kind); found != names_by_class_.end()) {
      const std::vector<std::size_t>& kin = found->second;
      const auto own = static_cast<std::size_t>(std::ranges::lower_bound(kin, name) - kin.begin());
      for (std::size_t i = 1; i <= kStrangers; ++i)
        choose(kin[(own + i * kin.size() / (kStrangers + 1)) % kin.size()]);
    }
    for (std::size_t i = 1; i <= stranger_count(); ++i)
      choose((name + i * names_.size() / (stranger_count() + 1)) % names_.size());
    std::vector<Arrangement> strangers;
    strangers.reserve(chosen.size());
    for (const std::size_t other : chosen) strangers.push_back(arrangement_of(names_[other][0]));
    return strangers;
  }

  static void hold_against(const std::vector<Arrangement>& strangers, const Arrangement& own, Trial& trial) {
    const double bits = trial.agreement.bits;
    double best = 0;
    double second = 0;
    for (const Arrangement& stranger : strangers) {
      const double other = agreement(stranger, own).bits;
      second = std::max(second, std::min(best, other));
      best = std::max(best, other);
      if (class_of(stranger) != class_of(own)) continue;
      ++trial.kin;
      if (other < bits) ++trial.beaten;
    }
    trial.leads = bits >= best + kLeadBits;
    if (best >= std::max(second, bits) + kLeadBits) trial.fluke = best;
  }

  /// The least agreement from which on chance accounts for at most one in 50 of the namesakes that lead. The
  /// more names two splits share, the more it takes.
  double least_bits() const {
    constexpr double kOneIn = 50;
    constexpr double kFlukeReach = 1.5;  // The next fluke may well be this much greater.
    std::vector<double> leads;
    std::vector<double> flukes;
    for (const Trial& trial : trials_) {
      if (trial.leads && trial.agreement.bits >= kLeastBits) leads.push_back(trial.agreement.bits);
      if (trial.fluke > 0) flukes.push_back(trial.fluke * kFlukeReach);
    }
    std::ranges::sort(leads);
    std::ranges::sort(flukes);
    for (std::size_t i = 0; i < leads.size(); ++i) {
      const auto seen = static_cast<double>(flukes.end() - std::ranges::lower_bound(flukes, leads[i]));
      const double by_chance = seen / static_cast<double>(std::max<std::size_t>(stranger_count(), 1)) +
                               static_cast<double>(trials_.size()) * std::exp2(1 - leads[i]);
      if (by_chance * kOneIn <= static_cast<double>(leads.size() - i)) return leads[i];
    }
    return HUGE_VAL;
  }

  /// Whether namesakes beat strangers so regularly that here a name is one photo's. One box that was cropped
  /// or rotated proves nothing alone, and a hundred such images do. By chance they would beat half at most.
  bool do_names_tell() const {
    constexpr std::size_t kLeastTrials = 20;
    std::size_t kin = 0;
    std::size_t beaten = 0;
    for (const Trial& trial : trials_) {
      kin += trial.kin;
      beaten += trial.beaten;
    }
    return kin >= kLeastTrials * kStrangers && 4 * beaten >= 3 * kin;
  }

  std::span<const ExportedImage> images_;
  std::vector<std::uint32_t> order_;
  std::vector<std::span<const std::uint32_t>> names_;  // The stretches of `order_` with one name.
  std::map<std::uint16_t, std::vector<std::size_t>> names_by_class_;
  std::vector<Trial> trials_;
};

}  // namespace

std::optional<ExportedName> exported_name(std::string_view image) {
  if (image.find(".rf.") == std::string_view::npos && image.find("-rf-") == std::string_view::npos)
    return std::nullopt;
  image.remove_prefix(image.find_last_of("/\\") + 1);
  for (std::size_t at = image.find("rf", 1); at != std::string_view::npos; at = image.find("rf", at + 1)) {
    const std::string_view mark = image.substr(at - 1, 4);
    // An upload turns the dots of an earlier export's name into other signs.
    if (mark != ".rf." && mark != "-rf-" && mark != "_rf_") continue;
    const std::string_view rest = image.substr(at + 3);
    const std::string_view hash(rest.begin(), std::ranges::find_if_not(rest, ascii::is_hex_digit));
    if (hash.size() >= (mark == ".rf." ? 1 : kExportHashDigits))
      return ExportedName{without_formats(image.substr(0, at - 1)), hash};
  }
  return std::nullopt;
}

std::vector<AugmentedCopy> find_augmented(std::span<const ExportedImage> images) {
  return NamesakeSearch(images).run();
}

}  // namespace dsvalidate
