// top_pairs SMALL EVENTS RESULTS.root [cutflow] runs docs/examples/top-pairs.events over the folder EVENTS with compiled, typed
// RDataFrame nodes, and prints the CPU seconds of the event loops. A first pass over SMALL keeps what ROOT loads on first
// use out of that time. The corrections are written out as C++, which favours this side. With "cutflow" it also sums the
// weights and their squares at each step in each variation, as terasweep always does. It fails unless every bin of every
// variation equals that in RESULTS.root.
#include <Math/QuantFuncMathCore.h>
#include <ROOT/RDFHelpers.hxx>
#include <ROOT/RDataFrame.hxx>
#include <TFile.h>

#include <cmath>
#include <cstring>
#include <ctime>
#include <iostream>
#include <map>
#include <unordered_set>

using ROOT::RVecD;
using Floats = const ROOT::RVecF &;
using Doubles = const RVecD &;
using Indexes = const ROOT::RVecI &;
using Histograms = std::map<std::string, TH1D>;

static RVecD calibrated(Floats pt, Floats eta) {
  RVecD out(pt.size());
  for (size_t i = 0; i < pt.size(); i++) {
    const double e = eta[i], root = std::sqrt(double(pt[i]));
    out[i] = pt[i] * (e < -2.5 || e >= 2.5 ? 1.01 + 0.08 / root : e < -1.3 || e >= 1.3 ? 0.995 + 0.06 / root : 0.995 + 0.04 / root);
  }
  return out;
}

static double normal(std::initializer_list<double> keys) {
  std::uint64_t z = 0, bits;
  for (double key : keys) {
    std::memcpy(&bits, &key, sizeof bits);
    z = (z ^ bits) + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    z ^= z >> 31;
  }
  return ROOT::Math::normal_quantile(((z >> 12) + 0.5) * 0x1p-52, 1);
}

static ROOT::RVec<RVecD> variedJets(Doubles pt, Floats eta, ULong64_t event) {
  ROOT::RVec<RVecD> out(3, pt);
  for (size_t i = 0; i < pt.size(); i++) {
    const double error = pt[i] < 30 ? 0.04 : pt[i] < 60 ? 0.03 : 0.02;
    out[0][i] *= 1 + error, out[1][i] *= 1 - error, out[2][i] *= 1 + 0.05 * normal({1, double(event), eta[i]});
  }
  return out;
}

static bool certified(unsigned run, unsigned block) {
  return run == 1 || (run == 2 && (block <= 20 || block >= 31)) || (run == 3 && block >= 6) || (run == 4 && block <= 45);
}

// loneMuon is -1 unless there is just one.
static int loneMuon(Floats pt, Floats eta, Floats isolation) {
  int found = -1, count = 0;
  for (size_t i = 0; i < pt.size(); i++)
    if (pt[i] > 25 && std::abs(eta[i]) < 2.4 && isolation[i] < 0.15) found = i, count++;
  return count == 1 ? found : -1;
}

static double muonFactor(int shift, int muon, Floats pt, Floats eta) {
  static const double values[] = {0.995, 1, 0.99, 0.995}, errors[] = {0.01, 0.005, 0.02, 0.01};
  const int bin = 2 * (std::abs(eta[muon]) >= 1.2) + (pt[muon] >= 50);
  return values[bin] + shift * errors[bin];
}

static ROOT::RVecI goodJets(Doubles pt, Floats eta) {
  ROOT::RVecI good;
  for (size_t i = 0; i < pt.size(); i++)
    if (pt[i] > 30 && std::abs(eta[i]) < 2.4) good.push_back(i);
  return good;
}

static double tagFactor(int shift, Indexes jets, Doubles pt, Floats tag) {
  double factor = 1;
  for (int i : jets)
    if (tag[i] > 0.5) factor *= pt[i] < 60 ? 0.99 + shift * 0.03 : pt[i] < 120 ? 1 + shift * 0.02 : 1.01 + shift * 0.04;
  return factor;
}

static double topMass(Indexes jets, Doubles pt, Floats eta, Floats phi, Floats mass, Floats tag) {
  struct Jet {
    double x, y, z, e;
    bool tagged;
  };
  ROOT::VecOps::RVecN<Jet, 16> p;
  for (int i : jets) {
    const double x = pt[i] * std::cos(double(phi[i])), y = pt[i] * std::sin(double(phi[i])), z = pt[i] * std::sinh(double(eta[i]));
    p.push_back({x, y, z, std::sqrt(x * x + y * y + z * z + double(mass[i]) * mass[i]), tag[i] > 0.5});
  }
  double most = -1, square = 0;
  for (auto a = p.begin(); a != p.end(); a++)
    for (auto b = a + 1; b != p.end(); b++)
      for (auto c = b + 1; c != p.end(); c++) {
        const double x = a->x + b->x + c->x, y = a->y + b->y + c->y, z = a->z + b->z + c->z, e = a->e + b->e + c->e;
        if ((a->tagged || b->tagged || c->tagged) && x * x + y * y > most) most = x * x + y * y, square = e * e - most - z * z;
      }
  return std::sqrt(square);
}

struct Sample {
  std::string process;
  std::vector<std::string> files;
  double crossSection;
};

static ROOT::RDF::RNode withShifts(ROOT::RDF::RNode events) {
  const auto shifts = [] { return ROOT::RVecI{1, -1}; };
  return events.Vary("pt", variedJets, {"pt", "Jet_eta", "event"}, {"jes_up", "jes_down", "jer"}, "jets")
               .Vary("muon_shift", shifts, {}, {"muon_id_up", "muon_id_down"}, "muon")
               .Vary("tag_shift", shifts, {}, {"b_tag_up", "b_tag_down"}, "tag");
}

static ROOT::RDF::RNode withTheory(ROOT::RDF::RNode events, const std::string &process) {
  if (process == "v_jets")
    return events.Vary("theory", [](Floats w) { return RVecD{w[2], w[0]}; }, {"LHEScaleWeight"}, {"scale_up", "scale_down"}, "scale");
  if (process != "ttbar") return events;
  std::vector<std::string> members;
  for (int i = 1; i <= 100; i++) members.push_back("pdf_" + std::to_string(i));
  return events.Vary("theory", [](Floats w) { return RVecD(w.begin() + 1, w.end()); }, {"LHEPdfWeight"}, members, "pdf");
}

// analyse adds a sample's histograms, and returns the seconds of its event loop.
static double analyse(const Sample &sample, const std::string &folder, bool hasCutflow, Histograms &all) {
  std::vector<std::string> paths;
  for (const auto &file : sample.files) paths.push_back(folder + "/" + file + ".root");
  ROOT::RDataFrame frame("Events", paths);
  const bool isData = sample.crossSection == 0;
  std::unordered_set<ULong64_t> seen;
  const auto times = [](double a, double b) { return a * b; };
  std::vector<ROOT::RDF::Experimental::RResultMap<TH1D>> cutflow;
  const auto step = [&](ROOT::RDF::RNode node, const char *weight) {
    if (hasCutflow) cutflow.push_back(ROOT::RDF::Experimental::VariationsFor(node.Histo1D<double, double>({"", "", 1, 0, 2}, "one", weight)));
    return node;
  };
  const char *weights[] = {"generator", "with_muon", "w"};
  ROOT::RDF::RNode events = frame.Define("one", [] { return 1.; }).Define("theory", [] { return 1.; });
  ROOT::RDF::RResultPtr<double> sum;
  if (isData) {
    std::fill_n(weights, 3, "one");
    events = step(step(events, "one").Filter(certified, {"run", "luminosityBlock"}), "one")
                 .Filter([&](ULong64_t event) { return seen.insert(event).second; }, {"event"});
  } else {
    events = withTheory(events, sample.process)
                 .Define("generated", [](float w) { return double(w); }, {"genWeight"})
                 .Define("generator", times, {"theory", "generated"});
    sum = events.Sum<double>("generated");
  }
  events = step(step(events, weights[0]).Filter([](bool muon, bool jets) { return muon || jets; }, {"HLT_IsoMu24", "HLT_TripleJet30"}), weights[0])
               .Define("muon", loneMuon, {"Muon_pt", "Muon_eta", "Muon_pfRelIso03_all"})
               .Filter([](int muon) { return muon >= 0; }, {"muon"})
               .Define("pt", calibrated, {"Jet_pt", "Jet_eta"})
               .Define("muon_shift", [] { return 0; })
               .Define("tag_shift", [] { return 0; });
  if (!isData && sample.process != "showers") events = withShifts(events);
  if (!isData)
    events = events.Define("muon_factor", muonFactor, {"muon_shift", "muon", "Muon_pt", "Muon_eta"}).Define("with_muon", times, {"generator", "muon_factor"});
  events = step(events, weights[1])
               .Define("jets", goodJets, {"pt", "Jet_eta"})
               .Filter([](Indexes jets) { return jets.size() >= 4; }, {"jets"})
               .Define("tags", [](Indexes jets, Floats tag) { return int(std::count_if(jets.begin(), jets.end(), [&](int i) { return tag[i] > 0.5; })); },
                       {"jets", "Jet_btag"});
  if (!isData) events = events.Define("tag_factor", tagFactor, {"tag_shift", "jets", "pt", "Jet_btag"}).Define("w", times, {"with_muon", "tag_factor"});
  step(events, weights[2]);
  auto one = step(events.Filter([](int tags) { return tags == 1; }, {"tags"}), weights[2])
                 .Define("sum", [](Indexes jets, Doubles pt) { return Sum(Take(pt, jets)); }, {"jets", "pt"})
                 .Histo1D<double, double>({"scalar_sum", "", 11, 120, 560}, "sum", weights[2]);
  auto two = step(events.Filter([](int tags) { return tags >= 2; }, {"tags"}), weights[2])
                 .Define("top", topMass, {"jets", "pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag"})
                 .Histo1D<double, double>({"top_mass", "", 11, 110, 550}, "top", weights[2]);
  std::vector varied{ROOT::RDF::Experimental::VariationsFor(one), ROOT::RDF::Experimental::VariationsFor(two)};
  const std::clock_t began = std::clock();
  one.GetValue();
  const double seconds = double(std::clock() - began) / CLOCKS_PER_SEC;
  for (auto &results : varied)
    for (const std::string &key : results.GetKeys()) {
      TH1D &h = results[key];
      const std::string name = results["nominal"].GetName(), suffix = key == "nominal" ? "" : "__" + key.substr(key.find(':') + 1);
      const std::string path = sample.process == "showers" ? "ttbar/" + name + "__showers" : sample.process + "/" + name + suffix;
      h.Scale(isData ? 1 : 0.9 * 10 * sample.crossSection / *sum);
      if (auto [earlier, isNew] = all.try_emplace(path, h); !isNew) earlier->second.Add(&h);
    }
  return seconds;
}

int main(int argc, char **argv) {
  TH1::AddDirectory(false);
  const std::vector<Sample> samples{{"data", {"jet_data_1", "muon_data_1"}, 0}, {"v_jets", {"w_jets"}, 5500}, {"v_jets", {"z_jets"}, 3000},
                                    {"single_top", {"single_top"}, 500},        {"ttbar", {"ttbar"}, 1000},   {"showers", {"ttbar_showers"}, 1000}};
  Histograms warmUp, all;
  double seconds = 0;
  for (const auto &sample : samples) analyse(sample, argv[1], argc > 4, warmUp);
  for (const auto &sample : samples) seconds += analyse(sample, argv[2], argc > 4, all);
  TFile results(argv[3]);
  for (auto &[path, h] : all) {
    const auto *other = results.Get<TH1D>(path.c_str());
    for (int bin = 0; bin < h.GetNcells(); bin++)
      if (!other || std::abs(other->GetBinContent(bin) - h.GetBinContent(bin)) > 1e-9 * (1 + std::abs(h.GetBinContent(bin)))) {
        std::cerr << path << " differs in bin " << bin << "\n";
        return 1;
      }
  }
  std::cerr << all.size() << " histograms agree\n";
  std::cout << seconds << "\n";
}
