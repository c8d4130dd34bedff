// Writes the .root files of this folder: root -l -b -q fixtures.C+
#include <TFile.h>
#include <TTree.h>

#include <vector>

struct Hit {
  float energy;
  int cell;
};

#pragma link C++ class std::vector<Hit>+;

void write(const char *path, int compression, int entries) {
  TFile file(path, "RECREATE", "", compression);
  TTree tree("Events", "");
  int n;
  bool flag;
  ULong64_t event;
  float counted[3], fixed[2];
  Hit leaves;
  char text[8];
  std::vector<double> vector;
  std::vector<Hit> hits;
  tree.Branch("n", &n);
  tree.Branch("flag", &flag);
  tree.Branch("event", &event);
  tree.Branch("counted", counted, "counted[n]/F");
  tree.Branch("fixed", fixed, "fixed[2]/F");
  tree.Branch("leaves", &leaves, "energy/F:cell/I");
  tree.Branch("text", text, "text/C");
  tree.Branch("vector", &vector);
  tree.Branch("hits", &hits);
  tree.SetAutoFlush(entries * 2 / 3);
  for (int i = 0; i < entries; i++) {
    n = i % 4, flag = i % 3 == 0, event = 1000 + i, leaves = {i / 4.f, -i};
    for (int j = 0; j < 3; j++) counted[j] = fixed[j % 2] = i % 7 + j;
    snprintf(text, sizeof text, "e%d", i % 11);
    vector.assign(i % 3, i % 5 / 2.);
    hits.assign(i % 2 * 2, leaves);
    tree.Fill();
  }
  // This leaves the last baskets inside the tree's record.
  file.WriteTObject(&tree);
}

void fixtures() {
  write("plain.root", 0, 9);
  write("zlib.root", 101, 150);
  write("lzma.root", 207, 150);
  write("lz4.root", 404, 150);
  write("zstd.root", 505, 150);
}
