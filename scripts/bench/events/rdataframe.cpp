// rdataframe SMALL.root EVENTS.root QUERY... runs ADL queries with compiled, typed RDataFrame nodes,
// and prints the CPU seconds of each event loop. A first loop over SMALL.root keeps what ROOT loads on
// first use out of that time. It fails unless each bin equals that in QUERY/histograms.root.
#include <Math/Vector4D.h>
#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <TFile.h>

#include <cmath>
#include <ctime>
#include <iostream>
#include <vector>

using Floats = const ROOT::RVecF &;
using Ints = const ROOT::RVecI &;
using Momentum = ROOT::Math::PxPyPzEVector;
using Histograms = std::vector<ROOT::RDF::RResultPtr<TH1D>>;

static Momentum momentum(double pt, double eta, double phi, double mass) {
  const double x = pt * std::cos(phi), y = pt * std::sin(phi), z = pt * std::sinh(eta);
  return {x, y, z, std::sqrt(x * x + y * y + z * z + mass * mass)};
}

static double massOf(const Momentum &p) { return std::sqrt(std::max(0., p.M2())); }

static ROOT::RVecD pairMasses(Floats pt, Floats eta, Floats phi, Floats mass, Ints charge) {
  ROOT::RVecD masses;
  for (size_t i = 0; i < pt.size(); i++)
    for (size_t j = i + 1; j < pt.size(); j++)
      if (charge[i] != charge[j])
        masses.push_back(massOf(momentum(pt[i], eta[i], phi[i], mass[i]) + momentum(pt[j], eta[j], phi[j], mass[j])));
  return masses;
}

struct Top {
  double pt, tag;
};

static Top bestTriple(Floats pt, Floats eta, Floats phi, Floats mass, Floats tag) {
  ROOT::VecOps::RVecN<Momentum, 16> jets;
  for (size_t i = 0; i < pt.size(); i++) jets.push_back(momentum(pt[i], eta[i], phi[i], mass[i]));
  double least = INFINITY;
  Top top{};
  for (size_t i = 0; i < pt.size(); i++)
    for (size_t j = i + 1; j < pt.size(); j++)
      for (size_t k = j + 1; k < pt.size(); k++) {
        const Momentum sum = jets[i] + jets[j] + jets[k];
        if (const double off = std::abs(massOf(sum) - 172.5); off < least)
          least = off, top = {sum.Pt(), std::max({tag[i], tag[j], tag[k]})};
      }
  return top;
}

static bool isNear(double eta, double phi, Floats pts, Floats etas, Floats phis) {
  for (size_t i = 0; i < pts.size(); i++)
    if (pts[i] > 10 && ROOT::VecOps::DeltaR<double>(eta, etas[i], phi, phis[i]) < 0.4) return true;
  return false;
}

static double loneJets(Floats pt, Floats eta, Floats phi, Floats muPt, Floats muEta, Floats muPhi, Floats ePt, Floats eEta, Floats ePhi) {
  double sum = 0;
  for (size_t i = 0; i < pt.size(); i++)
    if (pt[i] > 30 && !isNear(eta[i], phi[i], muPt, muEta, muPhi) && !isNear(eta[i], phi[i], ePt, eEta, ePhi)) sum += pt[i];
  return sum;
}

// thirdLepton is negative if there is no pair of like flavour and unlike charge.
static double thirdLepton(Floats muPt, Floats muEta, Floats muPhi, Floats muMass, Ints muCharge, Floats ePt, Floats eEta, Floats ePhi,
                          Floats eMass, Ints eCharge, float met, float metPhi) {
  using ROOT::VecOps::Concatenate;
  const auto pt = Concatenate(muPt, ePt), eta = Concatenate(muEta, eEta), phi = Concatenate(muPhi, ePhi), mass = Concatenate(muMass, eMass);
  const auto charge = Concatenate(muCharge, eCharge);
  const int n = pt.size(), muons = muPt.size();
  int a = -1, b = -1, third = -1;
  double least = INFINITY;
  for (int i = 0; i < n; i++)
    for (int j = i + 1; j < n; j++) {
      if ((i < muons) != (j < muons) || charge[i] == charge[j]) continue;
      const double off = std::abs(massOf(momentum(pt[i], eta[i], phi[i], mass[i]) + momentum(pt[j], eta[j], phi[j], mass[j])) - 91.2);
      if (off < least) least = off, a = i, b = j;
    }
  if (a < 0) return -1;
  for (int i = 0; i < n; i++)
    if (i != a && i != b && (third < 0 || pt[i] > pt[third])) third = i;
  return std::sqrt(2. * pt[third] * met * (1 - std::cos(double(phi[third]) - metPhi)));
}

// Count is the type of the counters, which an RNTuple makes unsigned.
template <typename Count>
static Histograms book(const std::string &query, ROOT::RDataFrame &events) {
  const auto model = [](const char *name, int bins, double low, double high) { return ROOT::RDF::TH1DModel(name, "", bins, low, high); };
  const auto atLeast = [](int least) { return [least](Count n) { return int(n) >= least; }; };
  const auto pairs = [&] {
    return events.Filter(atLeast(2), {"nMuon"}).Define("masses", pairMasses, {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge"});
  };
  if (query == "q1") return {events.template Histo1D<float>(model("q1", 100, 0, 200), "MET_pt")};
  if (query == "q2") return {events.template Histo1D<ROOT::RVecF>(model("q2", 100, 15, 60), "Jet_pt")};
  if (query == "q3")
    return {events.Define("central", [](Floats pt, Floats eta) { return pt[abs(eta) < 1.f]; }, {"Jet_pt", "Jet_eta"})
                .template Histo1D<ROOT::RVecF>(model("q3", 100, 15, 60), "central")};
  if (query == "q4")
    return {events.Filter([](Floats pt) { return std::count_if(pt.begin(), pt.end(), [](float v) { return v > 40; }) >= 2; }, {"Jet_pt"})
                .template Histo1D<float>(model("q4", 100, 0, 200), "MET_pt")};
  if (query == "q5")
    return {pairs()
                .Filter([](const ROOT::RVecD &m) { return std::any_of(m.begin(), m.end(), [](double v) { return 60 < v && v < 120; }); }, {"masses"})
                .template Histo1D<float>(model("q5", 100, 0, 200), "MET_pt")};
  if (query == "q6") {
    auto tops = events.Filter(atLeast(3), {"nJet"}).Define("top", bestTriple, {"Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass", "Jet_btag"});
    return {tops.Define("pt", [](const Top &t) { return t.pt; }, {"top"}).template Histo1D<double>(model("q6_pt", 100, 15, 40), "pt"),
            tops.Define("tag", [](const Top &t) { return t.tag; }, {"top"}).template Histo1D<double>(model("q6_btag", 100, 0, 1), "tag")};
  }
  if (query == "q7")
    return {events.Define("sum", loneJets, {"Jet_pt", "Jet_eta", "Jet_phi", "Muon_pt", "Muon_eta", "Muon_phi", "Electron_pt", "Electron_eta", "Electron_phi"})
                .template Histo1D<double>(model("q7", 100, 15, 200), "sum")};
  if (query == "q8")
    return {events.Filter([](Count muons, Count electrons) { return muons + electrons >= 3; }, {"nMuon", "nElectron"})
                .Define("mt", thirdLepton,
                        {"Muon_pt", "Muon_eta", "Muon_phi", "Muon_mass", "Muon_charge", "Electron_pt", "Electron_eta", "Electron_phi",
                         "Electron_mass", "Electron_charge", "MET_pt", "MET_phi"})
                .Filter([](double mt) { return mt >= 0; }, {"mt"})
                .template Histo1D<double>(model("q8", 100, 0, 200), "mt")};
  return {pairs().template Histo1D<ROOT::RVecD>(model("dimuon", 120, 0, 120), "masses")};
}

static bool agree(Histograms &histograms, const std::string &path) {
  TFile file(path.c_str());
  for (auto &h : histograms) {
    const auto *other = file.Get<TH1D>(h->GetName());
    for (int bin = 0; bin < h->GetNcells(); bin++)
      if (!other || other->GetBinContent(bin) != h->GetBinContent(bin)) {
        std::cerr << h->GetName() << " differs in bin " << bin << "\n";
        return false;
      }
  }
  return true;
}

int main(int argc, char **argv) {
  for (int i = 3; i < argc; i++) {
    const std::string query = argv[i];
    ROOT::RDataFrame small("Events", argv[1]), events("Events", argv[2]);
    const auto book = events.GetColumnType("nJet") == "Int_t" ? ::book<int> : ::book<std::uint32_t>;
    book(query, small)[0].GetValue();
    Histograms histograms = book(query, events);
    const std::clock_t began = std::clock();
    histograms[0].GetValue();
    std::cout << query << " " << double(std::clock() - began) / CLOCKS_PER_SEC << "\n";
    if (!agree(histograms, query + "/histograms.root")) return 1;
  }
}
