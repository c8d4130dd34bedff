// Writes objects.root, ntuple.root and ntuple-plain.root of this folder: root -l -b -q objects.C+
#include <Math/Vector4D.h>
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <TFile.h>
#include <TH2F.h>
#include <TH3D.h>
#include <TLorentzVector.h>
#include <TTree.h>

#include <map>
#include <optional>
#include <vector>

struct Cell {
  float energy;
  std::vector<int> times;
};

struct Shower {
  int id;
  std::string label;
  std::vector<Cell> cells;
};

#pragma link C++ class Cell+;
#pragma link C++ class Shower+;
#pragma link C++ class std::vector<Cell>+;
#pragma link C++ class std::vector<Shower>+;
#pragma link C++ class std::vector<TLorentzVector>+;

// Entry i has i % 3 showers. Shower j has j + 1 cells, and cell k has k times.
static std::vector<Shower> showersOf(int i) {
  std::vector<Shower> showers;
  for (int j = 0; j < i % 3; j++) {
    showers.push_back({10 * i + j, j ? "late" : "early", {}});
    for (int k = 0; k <= j; k++) showers[j].cells.push_back({i + k / 2.f, std::vector<int>(k, 7)});
  }
  return showers;
}

static void tree() {
  TFile file("objects.root", "RECREATE", "", 0);
  TTree tree("Events", "");
  int n;
  float grid[2][3], rows[2][2];
  TLorentzVector p4, *old = &p4;
  ROOT::Math::PtEtaPhiMVector polar;
  std::vector<TLorentzVector> jets;
  std::vector<std::vector<float>> nested;
  std::map<std::string, float> weights;
  std::vector<Shower> showers;
  tree.Branch("n", &n);
  tree.Branch("grid", grid, "grid[2][3]/F");
  tree.Branch("rows", rows, "rows[n][2]/F");
  tree.Branch("p4", &p4, 32000, 0);
  tree.BranchOld("old", "TLorentzVector", &old, 32000, 0);
  tree.Branch("polar", &polar, 32000, 0);
  tree.Branch("jets", &jets, 32000, 0);
  tree.Branch("nested", &nested);
  tree.Branch("weights", &weights, 32000, 0);
  tree.Branch("showers", &showers);
  tree.Branch("whole", &showers, 32000, 0);
  tree.SetAutoFlush(2);
  for (int i = 0; i < 3; i++) {
    n = i;
    for (int j = 0; j < 6; j++) grid[j / 3][j % 3] = rows[j / 2 % 2][j % 2] = 10 * i + j;
    p4.SetPxPyPzE(3 * i, 4 * i, 0, 13 * i);
    polar.SetCoordinates(10 + i, 0, 1, 2);
    jets.assign(i, p4);
    nested.push_back(std::vector<float>(i, i + 0.5));
    weights = {{"down", -i}, {"up", i}};
    showers = showersOf(i);
    tree.Fill();
  }
  const double edges[] = {0, 1, 4};
  TH1D line("line", "", 2, edges);
  TH2F plane("plane", "", 2, edges, 3, 0, 3);
  TH3D cube("cube", "", 1, 0, 1, 2, 0, 2, 2, 0, 2);
  line.Fill(0.5, 3), line.Fill(0.5, 4), line.Fill(2, 2), line.Fill(9, 100);
  plane.Fill(2, 0.5, 5), plane.Fill(0.5, 2.5, 6);
  cube.Fill(0.5, 1.5, 0.5, 8);
  file.Write();
}

static void ntuple(const char *path, int compression, int entries) {
  using ROOT::ENTupleColumnType;
  auto model = ROOT::RNTupleModel::Create();
  auto half = std::make_unique<ROOT::RField<float>>("half");
  half->SetHalfPrecision();
  model->AddField(std::move(half));
  auto narrow = std::make_unique<ROOT::RField<double>>("narrow");
  narrow->SetDouble32();
  model->AddField(std::move(narrow));
  auto shorts = std::make_unique<ROOT::RField<std::vector<std::int16_t>>>("shorts");
  shorts->SetColumnRepresentatives({{compression ? ENTupleColumnType::kSplitIndex32 : ENTupleColumnType::kIndex32}});
  model->AddField(std::move(shorts));
  auto event = model->MakeField<std::int64_t>("event");
  auto flag = model->MakeField<bool>("flag");
  auto maybe = model->MakeField<std::optional<float>>("maybe");
  auto showers = model->MakeField<std::vector<Shower>>("showers");
  auto weights = model->MakeField<std::map<std::string, float>>("weights");
  auto &entry = model->GetDefaultEntry();
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(compression);
  options.SetEnablePageChecksums(compression != 0);
  options.SetInitialUnzippedPageSize(64);
  options.SetMaxUnzippedPageSize(512);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
  for (int i = 0; i < entries; i++) {
    *entry.GetPtr<float>("half") = (i - 1) / 4.f;
    *entry.GetPtr<double>("narrow") = i / 8.;
    entry.GetPtr<std::vector<std::int16_t>>("shorts")->assign(i == 50 ? 300 : i % 4, -i);
    *event = -1000000000000 * i, *flag = i % 3 == 0, *showers = showersOf(i), *weights = {{"down", -i}, {"up", i}};
    *maybe = i % 2 ? std::optional<float>(i) : std::nullopt;
    writer->Fill();
    if (i == entries / 2) writer->CommitCluster();
  }
}

void objects() {
  tree();
  ntuple("ntuple.root", 505, 150);
  ntuple("ntuple-plain.root", 0, 3);
}
