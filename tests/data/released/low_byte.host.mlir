builtin.module attributes {tilehist.cpu = "icelake-server", tilehist.target = "host"} {
  func.func @low_byte(%src: memref<?xi16>, %idx: memref<?xi8>, %result0: memref<?xi32>) attributes {tilehist.signature = {arguments = ["src: ui16[2, 128]", "idx: ui8[2, 1]"], results = ["result0: ui32[2, 256]"]}} {
    %staged = memref.alloca() {alignment = 64 : i64} : memref<1280xi8>
    %sizes = memref.alloca() {alignment = 64 : i64} : memref<4xindex>
    %tables = memref.alloca() {alignment = 64 : i64} : memref<2048xi8>
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %c8_i16 = arith.constant 8 : i16
    %c320 = arith.constant 320 : index
    %0 = arith.constant dense<0> : vector<256xi8>
    %c4096 = arith.constant 4096 : index
    %c4128 = arith.constant 4128 : index
    %c32 = arith.constant 32 : index
    %c64 = arith.constant 64 : index
    %c4 = arith.constant 4 : index
    %c8 = arith.constant 8 : index
    %c256 = arith.constant 256 : index
    %c3 = arith.constant 3 : index
    %1 = arith.constant dense<0> : vector<64xi8>
    %c1024 = arith.constant 1024 : index
    %c512 = arith.constant 512 : index
    %c768 = arith.constant 768 : index
    %c1_i8 = arith.constant 1 : i8
    %c321 = arith.constant 321 : index
    %c322 = arith.constant 322 : index
    %c323 = arith.constant 323 : index
    %c640 = arith.constant 640 : index
    %c641 = arith.constant 641 : index
    %c642 = arith.constant 642 : index
    %c643 = arith.constant 643 : index
    %c960 = arith.constant 960 : index
    %c961 = arith.constant 961 : index
    %c962 = arith.constant 962 : index
    %c963 = arith.constant 963 : index
    %2 = arith.constant dense<0> : vector<8xi64>
    %3 = arith.constant dense<8> : vector<8xi64>
    %4 = arith.constant dense<16> : vector<8xi64>
    %5 = arith.constant dense<32> : vector<8xi64>
    %6 = arith.constant dense<56> : vector<8xi64>
    %c16 = arith.constant 16 : index
    %c48 = arith.constant 48 : index
    %c6 = arith.constant 6 : index
    scf.for %first = %c0 to %c6 step %c4 {
      %7 = arith.cmpi sgt, %c2, %first : index
      scf.if %7 {
        %longest = scf.for %member = %c0 to %c4 step %c1 iter_args(%longest_1 = %c0) -> (index) {
          %8 = arith.addi %first, %member : index
          %9 = arith.minui %8, %c1 : index
          %10 = arith.muli %9, %c128 : index
          %11 = memref.load %idx[%9] : memref<?xi8>
          %12 = arith.extui %11 : i8 to i16
          %prefix = arith.shli %12, %c8_i16 : i16
          %13 = arith.muli %member, %c320 : index
          vector.store %0, %staged[%13] : memref<1280xi8>, vector<256xi8>
          %size = scf.for %block = %c0 to %c128 step %c64 iter_args(%size_1 = %c0) -> (index) {
            %14 = arith.addi %10, %block : index
            %15 = arith.addi %10, %block : index
            %16 = arith.addi %15, %c4096 : index
            vec.prefetch %src[%16] : memref<?xi16>
            %17 = arith.addi %15, %c4128 : index
            vec.prefetch %src[%17] : memref<?xi16>
            %18 = vector.load %src[%14] : memref<?xi16>, vector<32xi16>
            %19 = arith.addi %14, %c32 : index
            %20 = vector.load %src[%19] : memref<?xi16>, vector<32xi16>
            %21 = vector.bitcast %18 : vector<32xi16> to vector<64xi8>
            %22 = vector.bitcast %20 : vector<32xi16> to vector<64xi8>
            %23 = vector.shuffle %21, %22 [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 38, 40, 42, 44, 46, 48, 50, 52, 54, 56, 58, 60, 62, 64, 66, 68, 70, 72, 74, 76, 78, 80, 82, 84, 86, 88, 90, 92, 94, 96, 98, 100, 102, 104, 106, 108, 110, 112, 114, 116, 118, 120, 122, 124, 126] : vector<64xi8>, vector<64xi8>
            %24 = vector.shuffle %21, %22 [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31, 33, 35, 37, 39, 41, 43, 45, 47, 49, 51, 53, 55, 57, 59, 61, 63, 65, 67, 69, 71, 73, 75, 77, 79, 81, 83, 85, 87, 89, 91, 93, 95, 97, 99, 101, 103, 105, 107, 109, 111, 113, 115, 117, 119, 121, 123, 125, 127] : vector<64xi8>, vector<64xi8>
            %25 = arith.shrui %prefix, %c8_i16 : i16
            %26 = arith.trunci %25 : i16 to i8
            %27 = vector.broadcast %26 : i8 to vector<64xi8>
            %28 = vec.cmp eq, %24, %27 : (vector<64xi8>, vector<64xi8>) -> vector<64xi1>
            %29 = avx.vpcompress %23, %28 : (vector<64xi8>, vector<64xi1>) -> vector<64xi8>
            %30 = arith.addi %13, %size_1 : index
            vector.store %29, %staged[%30] : memref<1280xi8>, vector<64xi8>
            %31 = vec.to_bits %28 : (vector<64xi1>) -> i64
            %32 = math.ctpop %31 : i64
            %33 = arith.index_cast %32 : i64 to index
            %34 = arith.addi %size_1, %33 : index
            scf.yield %34 : index
          }
          %35 = arith.subi %size, %c0 : index
          memref.store %35, %sizes[%member] : memref<4xindex>
          %36 = arith.maxui %longest_1, %size : index
          scf.yield %36 : index
        }
        %37 = arith.remui %first, %c8 : index
        %38 = arith.muli %37, %c256 : index
        %39 = arith.addi %longest, %c3 : index
        %40 = arith.divui %39, %c4 : index
        %41 = arith.muli %40, %c4 : index
        scf.for %bin = %c0 to %c1024 step %c64 {
          %42 = arith.addi %38, %bin : index
          vector.store %1, %tables[%42] : memref<2048xi8>, vector<64xi8>
        }
        %43 = memref.load %sizes[%c0] : memref<4xindex>
        %44 = arith.subi %43, %41 : index
        %45 = arith.index_cast %44 : index to i8
        memref.store %45, %tables[%38] : memref<2048xi8>
        %46 = memref.load %sizes[%c1] : memref<4xindex>
        %47 = arith.subi %46, %41 : index
        %48 = arith.index_cast %47 : index to i8
        %49 = arith.addi %38, %c256 : index
        memref.store %48, %tables[%49] : memref<2048xi8>
        %50 = memref.load %sizes[%c2] : memref<4xindex>
        %51 = arith.subi %50, %41 : index
        %52 = arith.index_cast %51 : index to i8
        %53 = arith.addi %38, %c512 : index
        memref.store %52, %tables[%53] : memref<2048xi8>
        %54 = memref.load %sizes[%c3] : memref<4xindex>
        %55 = arith.subi %54, %41 : index
        %56 = arith.index_cast %55 : index to i8
        %57 = arith.addi %38, %c768 : index
        memref.store %56, %tables[%57] : memref<2048xi8>
        scf.for %i = %c0 to %41 step %c4 {
          %58 = memref.load %staged[%i] : memref<1280xi8>
          %59 = arith.extui %58 : i8 to i64
          %60 = arith.index_cast %59 : i64 to index
          %61 = arith.addi %38, %60 : index
          %62 = memref.load %tables[%61] : memref<2048xi8>
          %63 = arith.addi %62, %c1_i8 : i8
          %64 = arith.addi %38, %60 : index
          memref.store %63, %tables[%64] : memref<2048xi8>
          %65 = arith.addi %i, %c1 : index
          %66 = memref.load %staged[%65] : memref<1280xi8>
          %67 = arith.extui %66 : i8 to i64
          %68 = arith.index_cast %67 : i64 to index
          %69 = arith.addi %38, %68 : index
          %70 = memref.load %tables[%69] : memref<2048xi8>
          %71 = arith.addi %70, %c1_i8 : i8
          %72 = arith.addi %38, %68 : index
          memref.store %71, %tables[%72] : memref<2048xi8>
          %73 = arith.addi %i, %c2 : index
          %74 = memref.load %staged[%73] : memref<1280xi8>
          %75 = arith.extui %74 : i8 to i64
          %76 = arith.index_cast %75 : i64 to index
          %77 = arith.addi %38, %76 : index
          %78 = memref.load %tables[%77] : memref<2048xi8>
          %79 = arith.addi %78, %c1_i8 : i8
          %80 = arith.addi %38, %76 : index
          memref.store %79, %tables[%80] : memref<2048xi8>
          %81 = arith.addi %i, %c3 : index
          %82 = memref.load %staged[%81] : memref<1280xi8>
          %83 = arith.extui %82 : i8 to i64
          %84 = arith.index_cast %83 : i64 to index
          %85 = arith.addi %38, %84 : index
          %86 = memref.load %tables[%85] : memref<2048xi8>
          %87 = arith.addi %86, %c1_i8 : i8
          %88 = arith.addi %38, %84 : index
          memref.store %87, %tables[%88] : memref<2048xi8>
          %89 = arith.addi %i, %c320 : index
          %90 = memref.load %staged[%89] : memref<1280xi8>
          %91 = arith.extui %90 : i8 to i64
          %92 = arith.index_cast %91 : i64 to index
          %93 = arith.addi %92, %c256 : index
          %94 = arith.addi %38, %93 : index
          %95 = memref.load %tables[%94] : memref<2048xi8>
          %96 = arith.addi %95, %c1_i8 : i8
          %97 = arith.addi %38, %93 : index
          memref.store %96, %tables[%97] : memref<2048xi8>
          %98 = arith.addi %i, %c321 : index
          %99 = memref.load %staged[%98] : memref<1280xi8>
          %100 = arith.extui %99 : i8 to i64
          %101 = arith.index_cast %100 : i64 to index
          %102 = arith.addi %101, %c256 : index
          %103 = arith.addi %38, %102 : index
          %104 = memref.load %tables[%103] : memref<2048xi8>
          %105 = arith.addi %104, %c1_i8 : i8
          %106 = arith.addi %38, %102 : index
          memref.store %105, %tables[%106] : memref<2048xi8>
          %107 = arith.addi %i, %c322 : index
          %108 = memref.load %staged[%107] : memref<1280xi8>
          %109 = arith.extui %108 : i8 to i64
          %110 = arith.index_cast %109 : i64 to index
          %111 = arith.addi %110, %c256 : index
          %112 = arith.addi %38, %111 : index
          %113 = memref.load %tables[%112] : memref<2048xi8>
          %114 = arith.addi %113, %c1_i8 : i8
          %115 = arith.addi %38, %111 : index
          memref.store %114, %tables[%115] : memref<2048xi8>
          %116 = arith.addi %i, %c323 : index
          %117 = memref.load %staged[%116] : memref<1280xi8>
          %118 = arith.extui %117 : i8 to i64
          %119 = arith.index_cast %118 : i64 to index
          %120 = arith.addi %119, %c256 : index
          %121 = arith.addi %38, %120 : index
          %122 = memref.load %tables[%121] : memref<2048xi8>
          %123 = arith.addi %122, %c1_i8 : i8
          %124 = arith.addi %38, %120 : index
          memref.store %123, %tables[%124] : memref<2048xi8>
          %125 = arith.addi %i, %c640 : index
          %126 = memref.load %staged[%125] : memref<1280xi8>
          %127 = arith.extui %126 : i8 to i64
          %128 = arith.index_cast %127 : i64 to index
          %129 = arith.addi %128, %c512 : index
          %130 = arith.addi %38, %129 : index
          %131 = memref.load %tables[%130] : memref<2048xi8>
          %132 = arith.addi %131, %c1_i8 : i8
          %133 = arith.addi %38, %129 : index
          memref.store %132, %tables[%133] : memref<2048xi8>
          %134 = arith.addi %i, %c641 : index
          %135 = memref.load %staged[%134] : memref<1280xi8>
          %136 = arith.extui %135 : i8 to i64
          %137 = arith.index_cast %136 : i64 to index
          %138 = arith.addi %137, %c512 : index
          %139 = arith.addi %38, %138 : index
          %140 = memref.load %tables[%139] : memref<2048xi8>
          %141 = arith.addi %140, %c1_i8 : i8
          %142 = arith.addi %38, %138 : index
          memref.store %141, %tables[%142] : memref<2048xi8>
          %143 = arith.addi %i, %c642 : index
          %144 = memref.load %staged[%143] : memref<1280xi8>
          %145 = arith.extui %144 : i8 to i64
          %146 = arith.index_cast %145 : i64 to index
          %147 = arith.addi %146, %c512 : index
          %148 = arith.addi %38, %147 : index
          %149 = memref.load %tables[%148] : memref<2048xi8>
          %150 = arith.addi %149, %c1_i8 : i8
          %151 = arith.addi %38, %147 : index
          memref.store %150, %tables[%151] : memref<2048xi8>
          %152 = arith.addi %i, %c643 : index
          %153 = memref.load %staged[%152] : memref<1280xi8>
          %154 = arith.extui %153 : i8 to i64
          %155 = arith.index_cast %154 : i64 to index
          %156 = arith.addi %155, %c512 : index
          %157 = arith.addi %38, %156 : index
          %158 = memref.load %tables[%157] : memref<2048xi8>
          %159 = arith.addi %158, %c1_i8 : i8
          %160 = arith.addi %38, %156 : index
          memref.store %159, %tables[%160] : memref<2048xi8>
          %161 = arith.addi %i, %c960 : index
          %162 = memref.load %staged[%161] : memref<1280xi8>
          %163 = arith.extui %162 : i8 to i64
          %164 = arith.index_cast %163 : i64 to index
          %165 = arith.addi %164, %c768 : index
          %166 = arith.addi %38, %165 : index
          %167 = memref.load %tables[%166] : memref<2048xi8>
          %168 = arith.addi %167, %c1_i8 : i8
          %169 = arith.addi %38, %165 : index
          memref.store %168, %tables[%169] : memref<2048xi8>
          %170 = arith.addi %i, %c961 : index
          %171 = memref.load %staged[%170] : memref<1280xi8>
          %172 = arith.extui %171 : i8 to i64
          %173 = arith.index_cast %172 : i64 to index
          %174 = arith.addi %173, %c768 : index
          %175 = arith.addi %38, %174 : index
          %176 = memref.load %tables[%175] : memref<2048xi8>
          %177 = arith.addi %176, %c1_i8 : i8
          %178 = arith.addi %38, %174 : index
          memref.store %177, %tables[%178] : memref<2048xi8>
          %179 = arith.addi %i, %c962 : index
          %180 = memref.load %staged[%179] : memref<1280xi8>
          %181 = arith.extui %180 : i8 to i64
          %182 = arith.index_cast %181 : i64 to index
          %183 = arith.addi %182, %c768 : index
          %184 = arith.addi %38, %183 : index
          %185 = memref.load %tables[%184] : memref<2048xi8>
          %186 = arith.addi %185, %c1_i8 : i8
          %187 = arith.addi %38, %183 : index
          memref.store %186, %tables[%187] : memref<2048xi8>
          %188 = arith.addi %i, %c963 : index
          %189 = memref.load %staged[%188] : memref<1280xi8>
          %190 = arith.extui %189 : i8 to i64
          %191 = arith.index_cast %190 : i64 to index
          %192 = arith.addi %191, %c768 : index
          %193 = arith.addi %38, %192 : index
          %194 = memref.load %tables[%193] : memref<2048xi8>
          %195 = arith.addi %194, %c1_i8 : i8
          %196 = arith.addi %38, %192 : index
          memref.store %195, %tables[%196] : memref<2048xi8>
        }
      }
      %197 = arith.cmpi sgt, %first, %c0 : index
      scf.if %197 {
        %198 = arith.subi %first, %c4 : index
        %199 = arith.minui %first, %c2 : index
        scf.for %row = %198 to %199 step %c1 {
          %200 = arith.remui %row, %c8 : index
          %201 = arith.muli %200, %c256 : index
          %202 = arith.muli %row, %c256 : index
          %203 = scf.for %bin_1 = %c0 to %c256 step %c64 iter_args(%below = %2) -> (vector<8xi64>) {
            %204 = arith.addi %201, %bin_1 : index
            %205 = vector.load %tables[%204] : memref<2048xi8>, vector<64xi8>
            %206 = vector.bitcast %205 : vector<64xi8> to vector<8xi64>
            %207 = arith.shli %206, %3 : vector<8xi64>
            %208 = arith.addi %206, %207 : vector<8xi64>
            %209 = arith.shli %208, %4 : vector<8xi64>
            %210 = arith.addi %208, %209 : vector<8xi64>
            %211 = arith.shli %210, %5 : vector<8xi64>
            %212 = arith.addi %210, %211 : vector<8xi64>
            %213 = arith.shrui %212, %6 : vector<8xi64>
            %214 = vector.shuffle %2, %213 [7, 8, 9, 10, 11, 12, 13, 14] : vector<8xi64>, vector<8xi64>
            %215 = arith.addi %213, %214 : vector<8xi64>
            %216 = vector.shuffle %2, %215 [6, 7, 8, 9, 10, 11, 12, 13] : vector<8xi64>, vector<8xi64>
            %217 = arith.addi %215, %216 : vector<8xi64>
            %218 = vector.shuffle %2, %217 [4, 5, 6, 7, 8, 9, 10, 11] : vector<8xi64>, vector<8xi64>
            %219 = arith.addi %217, %218 : vector<8xi64>
            %220 = arith.subi %219, %213 : vector<8xi64>
            %221 = arith.addi %220, %below : vector<8xi64>
            %222 = vector.bitcast %221 : vector<8xi64> to vector<64xi8>
            %223 = vector.bitcast %212 : vector<8xi64> to vector<64xi8>
            %224 = vector.shuffle %222, %222 [0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8, 16, 16, 16, 16, 16, 16, 16, 16, 24, 24, 24, 24, 24, 24, 24, 24, 32, 32, 32, 32, 32, 32, 32, 32, 40, 40, 40, 40, 40, 40, 40, 40, 48, 48, 48, 48, 48, 48, 48, 48, 56, 56, 56, 56, 56, 56, 56, 56] : vector<64xi8>, vector<64xi8>
            %225 = arith.addi %223, %224 : vector<64xi8>
            %226 = vector.shuffle %219, %219 [7, 7, 7, 7, 7, 7, 7, 7] : vector<8xi64>, vector<8xi64>
            %227 = arith.addi %below, %226 : vector<8xi64>
            %228 = vector.shuffle %225, %225 [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] : vector<64xi8>, vector<64xi8>
            %229 = vector.shuffle %225, %225 [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31] : vector<64xi8>, vector<64xi8>
            %230 = vector.shuffle %225, %225 [32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47] : vector<64xi8>, vector<64xi8>
            %231 = vector.shuffle %225, %225 [48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62, 63] : vector<64xi8>, vector<64xi8>
            %232 = vec.resize %228 : (vector<16xi8>) -> vector<16xi32>
            %233 = arith.addi %202, %bin_1 : index
            vector.store %232, %result0[%233] : memref<?xi32>, vector<16xi32>
            %234 = arith.addi %bin_1, %c16 : index
            %235 = vec.resize %229 : (vector<16xi8>) -> vector<16xi32>
            %236 = arith.addi %202, %234 : index
            vector.store %235, %result0[%236] : memref<?xi32>, vector<16xi32>
            %237 = arith.addi %bin_1, %c32 : index
            %238 = vec.resize %230 : (vector<16xi8>) -> vector<16xi32>
            %239 = arith.addi %202, %237 : index
            vector.store %238, %result0[%239] : memref<?xi32>, vector<16xi32>
            %240 = arith.addi %bin_1, %c48 : index
            %241 = vec.resize %231 : (vector<16xi8>) -> vector<16xi32>
            %242 = arith.addi %202, %240 : index
            vector.store %241, %result0[%242] : memref<?xi32>, vector<16xi32>
            scf.yield %227 : vector<8xi64>
          }
        }
      }
    }
    func.return
  }
}
